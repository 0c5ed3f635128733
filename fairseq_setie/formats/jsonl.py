"""`jsonl`: records, one JSON object on each line."""

import json
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path

from ..records import Argument, Object, Record, Span
from .building import are_in_order
from .reading import Fields, field, identifier, optional, parse_items, parse_json, score_of
from .unread import Known
from .writing import write_text

_OBJECT = Known("kind label attributes score", arguments=Known("role spans text type"))
_RECORD = Known("id text tokens context meta", objects=_OBJECT)


def read(path: Path) -> Iterator[Record]:
    return parse_json(path, _record, _RECORD)


def read_held(lines: Iterable[str], name: str) -> Iterator[Record]:
    """As `read`, for lines that are in memory. Messages call them `name`."""
    return parse_items(((f"{name}:{number}", line) for number, line in enumerate(lines, 1)), name, _record, _RECORD)


def write(records: Iterable[Record], path: Path | None) -> None:
    write_text((f"{record.to_json()}\n" for record in records), path)


def parse(line: str, id: str = "") -> Record:
    """The record that `Record.to_json` wrote as `line`. It is not trimmed, and no limit applies to it."""
    fields = json.loads(line)
    return _record(fields, identifier(fields, "id", default=id))


def _record(fields: Fields, id: str) -> Record:
    text = field(fields, "text", str)
    if "objects" not in fields:
        _refuse_misspelt(fields, "objects")
    objects = tuple(_object(item, text) for item in optional(fields, "objects", list))
    tokens = None if fields.get("tokens") is None else _tokens(fields, text)
    context = None if fields.get("context") is None else _context(fields)
    return Record(id, text, objects, tokens, context, fields.get("meta"))


def _object(fields: Fields, text: str) -> Object:
    arguments = tuple(_argument(argument, text) for argument in field(fields, "arguments", list))
    return Object(fields["kind"], fields["label"], arguments, score_of(fields), _attributes(fields))


def _attributes(fields: Fields) -> dict[str, str]:
    """A number, true or false is taken as JSON spells it. Null and the empty string stand for absence."""
    attributes = {}
    for name, value in optional(fields, "attributes", dict).items():
        if isinstance(value, list | dict):
            raise ValueError(f"the attribute {name!r} must have one value, not {value!r:.60}; give an object for each")
        if value not in (None, ""):
            attributes[name] = value if isinstance(value, str) else json.dumps(value)
    return attributes


def _argument(fields: Fields, text: str) -> Argument:
    role = field(fields, "role", str)
    said, type = optional(fields, "text", str) or None, optional(fields, "type", str) or None
    spans = _spans(fields, "spans") or _start_and_end(fields)
    if not spans:
        _refuse_misspelt(fields, "spans", "text")
        return Argument(role, text=said, type=type)
    argument = Argument.at(text, role, spans, type, _spans(fields, "mentions") if "mentions" in fields else ())
    fields.pop("mentions", None)
    if said is not None and said != argument.text and said.split() != (argument.text or "").split():
        raise ValueError(
            f"the offsets {[list(span) for span in spans]} cover {argument.text!r}, not {said!r}; "
            "they count characters from 0, with an exclusive end"
        )
    return argument


def _start_and_end(fields: Fields) -> tuple[Span, ...]:
    """The one span that `start` and `end` give, if any."""
    start, end = fields.pop("start", None), fields.pop("end", None)
    if start == end and start in (None, -1):
        return ()
    if type(start) is not int or type(end) is not int:
        raise ValueError(f"'start' and 'end' must both be whole numbers, not {start!r:.30} and {end!r:.30}")
    return ((start, end),)


def _refuse_misspelt(fields: Fields, *names: str) -> None:
    """Raise `ValueError` for a likely misspelling of one of `names`, whose annotations would be lost unread."""
    for name in names:
        if name not in fields and (near := get_close_matches(name, [key.lower() for key in fields], 1, cutoff=0.8)):
            raise ValueError(f"there is no field {name!r}; is {near[0]!r} meant to be it?")


def _tokens(fields: Fields, text: str) -> tuple[Span, ...]:
    tokens = _spans(fields, "tokens")
    if not are_in_order(tokens, text):
        raise ValueError("'tokens' must lie inside the text, in order, without overlap")
    return tokens


def _context(fields: Fields) -> tuple[Fields, ...]:
    passages = tuple(field(fields, "context", list))
    for passage in passages:
        if not isinstance(passage, dict) or not isinstance(passage.get("text"), str):
            raise ValueError(f"""'context' must be a list of objects like {{"text": "…"}}, but holds {passage!r:.60}""")
        if not isinstance(within := passage.get("within", [0, 0]), list) or [*map(type, within)] != [int, int]:
            raise ValueError(f"a passage's 'within' must be a start and an end, not {within!r:.60}")
    return passages


def _spans(fields: Fields, name: str) -> tuple[Span, ...]:
    values = optional(fields, name, list)
    for value in values:
        if type(value) is not list or len(value) != 2 or type(value[0]) is not int or type(value[1]) is not int:
            raise ValueError(f"{name!r} must be a list of [start, end] offsets, but holds {value!r}")
    return tuple(map(tuple, values))
