"""`jsonl`: records, one JSON object on each line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..files import is_unicode
from ..records import Argument, Object, Record, Span
from .reading import json_object, parse_lines


def read(path: Path) -> Iterator[Record]:
    return parse_lines(path, parse)


def parse(line: str, id: str = "") -> Record:
    fields = json_object(line)
    text = _string(fields, "text")
    objects = tuple(_object(item, text) for item in fields.get("objects") or ())
    tokens = None if fields.get("tokens") is None else _tokens(fields["tokens"], text)
    context = None if fields.get("context") is None else tuple(fields["context"])
    record = Record(str(fields.get("id", id)), text, objects, tokens, context, fields.get("meta"))
    if "\\u" in line and not is_unicode(record.to_json()):
        raise ValueError("a \\u escape stands for half of a character")
    return record


def _object(fields: dict[str, Any], text: str) -> Object:
    score = fields.get("score")
    if score is not None and not isinstance(score, int | float):
        raise ValueError(f"'score' must be a number, not {score!r}")
    arguments = tuple(_argument(argument, text) for argument in fields["arguments"])
    return Object(fields["kind"], fields["label"], arguments, score)


def _argument(fields: dict[str, Any], text: str) -> Argument:
    role = _string(fields, "role")
    said, type = (_string(fields, name) if fields.get(name) else None for name in ("text", "type"))
    spans, mentions = (_spans(fields.get(name) or [], name) for name in ("spans", "mentions"))
    if not spans:
        return Argument(role, text=said, type=type)
    argument = Argument.at(text, role, spans, type, mentions)
    if said not in (None, argument.text):
        raise ValueError(
            f"the offsets {fields['spans']} cover {argument.text!r}, not {said!r}; "
            "they count characters from 0, with an exclusive end"
        )
    return argument


def _tokens(values: Any, text: str) -> tuple[Span, ...]:
    tokens = _spans(values, "tokens")
    edges = [0, *(edge for token in tokens for edge in token), len(text)]
    if edges != sorted(edges):
        raise ValueError("'tokens' must lie inside the text, in order, without overlap")
    return tokens


def _spans(values: Any, name: str) -> tuple[Span, ...]:
    for value in values:
        if not isinstance(value, list) or [type(edge) for edge in value] != [int, int]:
            raise ValueError(f"{name!r} must be a list of [start, end] offsets, but holds {value!r}")
    return tuple((start, end) for start, end in values)


def _string(fields: dict[str, Any], name: str) -> str:
    if not isinstance(fields[name], str):
        raise ValueError(f"{name!r} must be a string, not {fields[name]!r}")
    return fields[name]
