"""`spert`: `tokens`, `entities` with exclusive ends, and `relations` between their indices."""

from collections.abc import Iterator
from pathlib import Path

from ..records import MENTION, Record, Tokenised
from .building import entity, relation, sliced
from .reading import Fields, field, optional, parse_json, pointed_at
from .unread import Known

_KNOWN = Known("id orig_id tokens", entities=Known("type start end"), relations=Known("type head tail"))


def read(path: Path) -> Iterator[Record]:
    return parse_json(path, _parse, _KNOWN, id_field="orig_id")


def _parse(fields: Fields, id: str) -> Record:
    words = Tokenised(field(fields, "tokens", list))
    mentions = [
        sliced(words, MENTION, field(item, "start", int), field(item, "end", int), field(item, "type", str))
        for item in field(fields, "entities", list)
    ]
    relations = [
        relation(item["type"], pointed_at(mentions, item, "head"), pointed_at(mentions, item, "tail"))
        for item in optional(fields, "relations", list)
    ]
    return words.record(id, [*map(entity, mentions), *relations])
