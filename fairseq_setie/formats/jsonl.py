"""`jsonl`: records, one JSON object on each line."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path

from ..records import Argument, Object, Record, Span
from .reading import Fields, field, identifier, json_object, optional, parse_json
from .writing import write_text


def read(path: Path) -> Iterator[Record]:
    return parse_json(path, _record)


def write(records: Iterable[Record], path: Path | None) -> None:
    write_text((f"{record.to_json()}\n" for record in records), path)


def parse(line: str, id: str = "") -> Record:
    fields = json_object(line)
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
    score = fields.get("score")
    if score is not None and not isinstance(score, int | float):
        raise ValueError(f"'score' must be a number, not {score!r}")
    arguments = tuple(_argument(argument, text) for argument in field(fields, "arguments", list))
    return Object(fields["kind"], fields["label"], arguments, score)


def _argument(fields: Fields, text: str) -> Argument:
    role = field(fields, "role", str)
    said, type = (optional(fields, name, str) or None for name in ("text", "type"))
    spans, mentions = _spans(fields, "spans"), _spans(fields, "mentions")
    if not spans:
        _refuse_misspelt(fields, "spans", "text")
        return Argument(role, text=said, type=type)
    argument = Argument.at(text, role, spans, type, mentions)
    if said not in (None, argument.text):
        raise ValueError(
            f"the offsets {fields['spans']} cover {argument.text!r}, not {said!r}; "
            "they count characters from 0, with an exclusive end"
        )
    return argument


def _refuse_misspelt(fields: Fields, *names: str) -> None:
    """Other fields are ignored, which would make an annotated record empty, or an argument implicit."""
    for name in names:
        if name not in fields and (near := get_close_matches(name, [key.lower() for key in fields], 1, cutoff=0.8)):
            raise ValueError(f"there is no field {name!r}; is {near[0]!r} meant to be it?")


def _tokens(fields: Fields, text: str) -> tuple[Span, ...]:
    tokens = _spans(fields, "tokens")
    edges = [0, *(edge for token in tokens for edge in token), len(text)]
    if edges != sorted(edges):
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
