"""`uie`: `tokens`, and the lists `entity`, `relation` and `event`, whose `offset`s list token indices."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..records import EVENT, KINDS, MENTION, RELATION, TRIGGER, Argument, Object, Record, Tokenised
from .building import ASPECT, OPINION, agrees, between, confirmed, entity, listed, relation
from .reading import Fields, field, integers, optional, parse_json
from .unread import Known

_SPAN = Known("type offset text")
_KNOWN = Known(
    "id text_id text tokens record spot asoc spot_asoc",
    entity=_SPAN,
    relation=Known("type", args=_SPAN),
    event=Known("type offset text", args=_SPAN),
)


def read(path: Path) -> Iterator[Record]:
    return parse_json(path, _parse, _KNOWN, id_field="text_id")


def _parse(fields: Fields, id: str) -> Record:
    if fields.keys().isdisjoint(KINDS):
        raise ValueError("there is no field 'entity', 'relation' or 'event'; is the format right?")
    words = Tokenised(field(fields, "tokens", list))
    objects = [entity(_typed(words, item)) for item in optional(fields, "entity", list)]
    objects += [_relation(words, item) for item in optional(fields, "relation", list)]
    objects += [_event(words, item) for item in optional(fields, "event", list)]
    return words.record(id, objects)


def _relation(words: Tokenised, fields: Fields) -> Object:
    args = field(fields, "args", list)
    if len(args) != 2:
        raise ValueError(f"a relation needs two 'args', not {len(args)}")
    if {item.get("type") for item in args} == {ASPECT, OPINION}:
        terms = (_argument(words, item["type"], item) for item in args)
        return Object(RELATION, fields["type"], tuple(sorted(terms, key=lambda term: term.role != ASPECT)))
    return relation(fields["type"], _typed(words, args[0]), _typed(words, args[1]))


def _event(words: Tokenised, fields: Fields) -> Object:
    arguments = [_argument(words, field(item, "type", str), item) for item in optional(fields, "args", list)]
    return Object(EVENT, fields["type"], (_argument(words, TRIGGER, fields), *arguments))


def _typed(words: Tokenised, fields: Fields) -> Argument:
    return replace(_argument(words, MENTION, fields), type=optional(fields, "type", str) or None)


def _argument(words: Tokenised, role: str, fields: Fields) -> Argument:
    indices, recorded = fields["offset"], optional(fields, "text", str)
    if not integers(indices):
        raise ValueError(f"'offset' must be a list of token indices, not {indices!r}")
    argument = listed(words, role, indices)
    if len(indices) == 2 and len(argument.spans) == 2:
        if not recorded:
            raise ValueError(f"without 'text', the offset {indices} may be two words or the ends of a span")
        if not agrees(argument, recorded):
            argument = between(words, role, indices[0], indices[1])
    return confirmed(argument, recorded)
