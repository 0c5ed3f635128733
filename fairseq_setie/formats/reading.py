"""What the readers share: walking a file, checking its fields, and saying where it went wrong."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, tee
from pathlib import Path
from typing import Any, TypeVar

from ..errors import SetieError, located
from ..files import is_unicode, read_lines

T = TypeVar("T")
Fields = dict[str, Any]
Placed = Iterable[tuple[str, str]]
"""Pieces of a file, each after its place."""

HALF_A_CHARACTER = "a \\u escape stands for half of a character"
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_OPENING = re.compile(r"\s*\[\s*(?P<closed>\])?\s*")
_SEPARATOR = re.compile(r"\s*(?:,|(?P<closed>\]))\s*")


def parse_lines(path: Path, parse: Callable[[str, str], T]) -> Iterator[T]:
    """`parse(line, id)` for each line that is not blank. The id counts those lines from 1."""
    return _parse_each(read_lines(path), parse)


def parse_json(path: Path, parse: Callable[[Fields, str], T], id_field: str = "id") -> Iterator[T]:
    """`parse(fields, id)` for each item of a JSON array or of JSON lines. Items without an id are counted."""

    def parse_item(item: str, number: str) -> T:
        fields = json_object(item)
        return parse(fields, identifier(fields, id_field, default=number))

    lines, ahead = tee(read_lines(path))
    is_array = _OPENING.match(next((line for _, line in ahead if line.strip()), ""))
    del ahead  # or it would hold on to every line
    yield from _parse_each(_array_items(lines) if is_array else lines, parse_item)


def _parse_each(pieces: Placed, parse: Callable[[str, str], T]) -> Iterator[T]:
    filled = ((place, piece.strip()) for place, piece in pieces if piece.strip())
    for number, (place, piece) in enumerate(filled, 1):
        with located(place):
            parsed = parse(piece, str(number))
        yield parsed


def _array_items(lines: Placed) -> Placed:
    """The source of each item, placed at the line where it starts."""
    places, parts = zip(*lines, strict=True)
    text, decoder = "".join(parts).rstrip(), json.JSONDecoder()
    gap, line, start = _OPENING.match(text), 0, 0
    assert gap
    for number in count(1):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        if gap["closed"]:
            break
        place = f"{places[line]}: item {number}"
        with located(place):
            try:
                _, end = decoder.raw_decode(text, start)
            except json.JSONDecodeError as error:
                raise ValueError(_invalid(error, f"line {error.lineno}, column {error.colno}")) from None
            if not (gap := _SEPARATOR.match(text, end)):
                raise ValueError("expected a comma or the array's closing ] after it")
        yield place, text[start:end]
    if start < len(text):
        raise SetieError(f"{places[line]}: the file goes on after the end of its JSON array")


def _invalid(error: json.JSONDecodeError, where: str) -> str:
    return f"invalid JSON at {where}: {error.msg}; expected an array of objects, or one object on each line"


def json_object(source: str) -> Fields:
    try:
        value = json.loads(source)
    except json.JSONDecodeError as error:
        raise ValueError(_invalid(error, f"column {error.colno}")) from None
    if not isinstance(value, dict):
        raise ValueError(f"expected a JSON object, not {value!r:.40}; is the format right?")
    if _SURROGATE.search(source) and not is_unicode(json.dumps(value, ensure_ascii=False)):
        raise ValueError(HALF_A_CHARACTER)
    return value


def identifier(fields: Fields, name: str, default: str) -> str:
    """The field `name`, or else `id`, as a string."""
    return next((str(fields[key]) for key in (name, "id") if fields.get(key) is not None), default)


def field(fields: Fields, name: str, expected: type[T]) -> T:
    value = fields[name]
    if type(value) is not expected:
        wanted = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}
        raise ValueError(f"{name!r} must be {wanted[expected]}, not {value!r:.60}")
    return value


def optional(fields: Fields, name: str, expected: type[T]) -> T:
    """Like `field`, but an empty value stands in for a missing or null one."""
    return expected() if fields.get(name) is None else field(fields, name, expected)


def pointed_at(items: Sequence[T], fields: Fields, name: str) -> T:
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
