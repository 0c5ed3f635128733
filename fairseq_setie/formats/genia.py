"""`genia`: `tokens`, and `entity_mentions` with exclusive ends, which may nest."""

from collections.abc import Iterator
from pathlib import Path

from ..records import MENTION, Object, Record, Tokenised
from .building import confirmed, entity, sliced
from .reading import Fields, field, optional, parse_json
from .unread import Known

_KNOWN = Known("id sent_id doc_id tokens", entity_mentions=Known("id start end entity_type text"))


def read(path: Path) -> Iterator[Record]:
    return parse_json(path, _parse, _KNOWN, id_field="sent_id")


def _parse(fields: Fields, id: str) -> Record:
    words = Tokenised(field(fields, "tokens", list))
    return words.record(id, (_entity(words, item) for item in field(fields, "entity_mentions", list)))


def _entity(words: Tokenised, fields: Fields) -> Object:
    start, end = field(fields, "start", int), field(fields, "end", int)
    mention = sliced(words, MENTION, start, end, field(fields, "entity_type", str))
    return entity(confirmed(mention, optional(fields, "text", str)))
