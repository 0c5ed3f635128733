"""`casrel`: `text` and a `triple_list` of [subject, relation, object], without offsets."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..records import RELATION, Argument, Object, Record
from .building import HEAD, TAIL
from .reading import Fields, field, parse_json
from .unread import Known

_KNOWN = Known("id text triple_list")


def read(path: Path) -> Iterator[Record]:
    return parse_json(path, _parse, _KNOWN)


def _parse(fields: Fields, id: str) -> Record:
    return Record(id, field(fields, "text", str), tuple(map(_relation, field(fields, "triple_list", list))))


def _relation(triple: Any) -> Object:
    match triple:
        case [str(head), str(label), str(tail)]:
            arguments = Argument(HEAD, text=head.strip() or None), Argument(TAIL, text=tail.strip() or None)
            return Object(RELATION, label, arguments)
    raise ValueError(f"a triple must be three strings, [subject, relation, object], not {triple!r}")
