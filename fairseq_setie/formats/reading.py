"""What the readers share: walking a file, checking its fields, and saying where it went wrong."""

import ast
import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import tee
from pathlib import Path
from typing import Any

from ..errors import SetieError, located
from ..io.files import LONGEST_RECORD, Placed, is_unicode, name_of, read_lines, read_pieces, too_long, whole_lines
from ..io.nesting import check_nesting
from ..records import MAX_CHARACTERS, Record, check_size
from . import json_array
from .skipping import skippable
from .unread import Known, Unread

Fields = dict[str, Any]
Parsed = Record | list[Record]

HALF_A_CHARACTER = "a \\u escape stands for half of a character"
LONGEST_LITERAL = 2 * MAX_CHARACTERS
"""The limit on a line that goes to `literal`, which takes hundreds of bytes for each character."""
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def parse_lines(path: Path, parse: Callable[[str, str], Parsed], longest: int = LONGEST_RECORD) -> Iterator[Record]:
    """Yield the records of `parse(line, id)` for each non-blank line. The id counts those lines from 1.

    A `ValueError` from `parse` becomes `SetieError("file:line: cause")`, and that line can be skipped.
    """
    return _parse_each(read_lines(path, longest=longest), parse)


def parse_json(
    path: Path, parse: Callable[[Fields, str], Parsed], known: Known | None, id_field: str = "id"
) -> Iterator[Record]:
    """Yield the records of `parse(fields, id)` for each item of a JSON array or of JSON lines.

    An item without an id gets its number. One warning names the fields that are not `known`. If `parse` reads a field
    only sometimes, leave it out of `known`, and have `parse` remove it from `fields` when it does. With None,
    no field is named.
    """
    return parse_items(json_items(path), name_of(path), parse, known, id_field)


def json_items(path: Path) -> Iterator[tuple[str, str]]:
    """Yield (place, JSON text) for each item of a JSON array, or for each line of any other file."""
    pieces, ahead = tee(read_pieces(path))
    is_array = json_array.OPENING.match(next((piece for _, piece in ahead if piece.strip()), ""))
    del ahead  # or it would hold on to every line
    yield from json_array.items((piece for _, piece in pieces), name_of(path)) if is_array else whole_lines(pieces)


def parse_items(
    items: Placed, name: str, parse: Callable[[Fields, str], Parsed], known: Known | None, id_field: str = "id"
) -> Iterator[Record]:
    """As `parse_json`, for JSON texts that each come after their place. The warning calls them all `name`."""
    unread = Unread(known)

    def parse_item(item: str, number: str) -> Parsed:
        fields = json_object(item)
        parsed = parse(fields, identifier(fields, id_field, default=number))
        unread.add(fields)
        return parsed

    yield from _parse_each(items, parse_item)
    unread.warn(name)


def _parse_each(pieces: Placed, parse: Callable[[str, str], Parsed]) -> Iterator[Record]:
    non_blank = ((place, piece.strip()) for place, piece in pieces if piece.strip())
    for number, (place, piece) in enumerate(non_blank, 1):
        with skippable():
            with located(place):
                parsed = parse(piece, str(number))
            yield from [checked(record, place) for record in (parsed if isinstance(parsed, list) else [parsed])]


def checked(record: Record, place: str) -> Record:
    """Return `record`, or raise a `SetieError` that names `place` if it is beyond the size limits."""
    try:
        check_size(record)
    except SetieError as error:  # `located` would cost more than the check
        raise SetieError(f"{place}: {error}") from None
    return record


def of_one_record(lines: Placed, longest: int = LONGEST_RECORD) -> Iterator[tuple[str, str]]:
    """Pass on the `lines` of one record, and raise `SetieError` once they are too many or too long."""
    first, size = "", 0
    for number, (place, line) in enumerate(lines, 1):
        first, size = first or place, size + len(line)
        if size > longest or number > MAX_CHARACTERS:
            raise too_long(first, longest if size > longest else MAX_CHARACTERS)
        yield place, line


def read_document(path: Path) -> str:
    """The whole of a file as one record's text. Its line ends stay as they are, so that offsets fit the file."""
    return "".join(line for _, line in of_one_record(read_lines(path, newline=""), MAX_CHARACTERS))


def natural_order(name: str) -> str:
    """A key that sorts names as people do, with 2 before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def json_object(text: str) -> Fields:
    check_nesting(text)
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(json_array.invalid(error, f"column {error.colno}")) from None
    if not isinstance(value, dict):
        raise ValueError(f"expected a JSON object, not {value!r:.40}; is the format right?")
    if _SURROGATE.search(text) and not is_unicode(json.dumps(value, ensure_ascii=False)):
        raise ValueError(HALF_A_CHARACTER)
    return value


def literal(text: str, expected: str) -> Any:
    """The value that `text` spells as Python does. Raises `ValueError(expected)` if it spells none."""
    try:
        return ast.literal_eval(text.strip())
    except MemoryError, RecursionError, SyntaxError, TypeError, ValueError:
        raise ValueError(expected) from None


def identifier(fields: Fields, name: str, default: str) -> str:
    """The field `name`, or else `id`, as a string."""
    return next((str(fields[key]) for key in (name, "id") if fields.get(key) is not None), default)


def field[T](fields: Fields, name: str, expected: type[T]) -> T:
    value = fields[name]
    if type(value) is not expected:
        wanted = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}
        raise ValueError(f"{name!r} must be {wanted[expected]}, not {value!r:.60}")
    return value


def optional[T](fields: Fields, name: str, expected: type[T]) -> T:
    """Like `field`, but an empty value stands in for a missing or null one."""
    return expected() if fields.get(name) is None else field(fields, name, expected)


def score_of(fields: Fields) -> float | None:
    score = fields.get("score")
    if score is not None and not isinstance(score, int | float):
        raise ValueError(f"'score' must be a number, not {score!r}")
    return score


def pointed_at[T](items: Sequence[T], fields: Fields, name: str) -> T:
    """The item whose index is the field `name`."""
    index = field(fields, name, int)
    if not 0 <= index < len(items):
        raise ValueError(f"{name!r} is {index}, but it counts from 0 in a list of {len(items)}")
    return items[index]


def integers(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(type(item) is int for item in value)


def sentences(fields: Fields, name: str) -> list[list[str]]:
    if not all(isinstance(sentence, list) for sentence in field(fields, name, list)):
        raise ValueError(f"{name!r} must hold a list of tokens for each sentence")
    return fields[name]
