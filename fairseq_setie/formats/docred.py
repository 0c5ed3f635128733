"""`docred`: a document's `sents`, its entities in `vertexSet`, and `labels` between their indices."""

from collections.abc import Iterator
from itertools import accumulate, chain, pairwise
from pathlib import Path

from ..records import MENTION, Argument, Record, Span, Tokenised
from .building import relation
from .reading import Fields, field, integers, optional, parse_json, pointed_at, sentences
from .unread import Known

_KNOWN = Known(
    "id title sents", vertexSet=Known("sent_id pos type name global_pos index"), labels=Known("r h t evidence")
)


def read(path: Path) -> Iterator[Record]:
    return parse_json(path, _parse, _KNOWN, id_field="title")


def _parse(fields: Fields, id: str) -> Record:
    sents = sentences(fields, "sents")
    words = Tokenised(list(chain.from_iterable(sents)))
    bounds = list(pairwise(accumulate(map(len, sents), initial=0)))
    entities = [_entity(words, bounds, mentions) for mentions in field(fields, "vertexSet", list)]
    relations = [
        relation(label["r"], pointed_at(entities, label, "h"), pointed_at(entities, label, "t"))
        for label in optional(fields, "labels", list)
    ]
    return words.record(id, relations)


def _entity(words: Tokenised, bounds: list[tuple[int, int]], mentions: list[Fields]) -> Argument:
    """The mention that comes first in the text, with its type and the places of the others."""
    if not mentions:
        raise ValueError("an entity in 'vertexSet' has no mention")
    types = {_span(words, bounds, mention): optional(mention, "type", str) for mention in reversed(mentions)}
    first, *others = sorted(types)
    return Argument.at(words.text, MENTION, [first], types[first] or None, others)


def _span(words: Tokenised, bounds: list[tuple[int, int]], mention: Fields) -> Span:
    (start, end), pos = pointed_at(bounds, mention, "sent_id"), mention["pos"]
    if not (integers(pos) and len(pos) == 2 and 0 <= pos[0] < pos[1] <= end - start):
        raise ValueError(
            f"'pos' {pos} is no span of sentence {mention['sent_id']}, which has {end - start} tokens; "
            "it counts from the start of the sentence, with an exclusive end"
        )
    return words.span(start + pos[0], start + pos[1] - 1)
