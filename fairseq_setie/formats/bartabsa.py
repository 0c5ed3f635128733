"""`bartabsa`: sentiment triplets as `words` and two parallel lists, `aspects` and `opinions`."""

from collections.abc import Iterator
from pathlib import Path

from ..records import RELATION, Argument, Object, Record, Tokenised
from .building import ASPECT, OPINION, confirmed, sliced
from .reading import Fields, field, parse_json
from .unread import Known

_KNOWN = Known("id words raw_words", aspects=Known("index from to term polarity"), opinions=Known("index from to term"))


def read(path: Path) -> Iterator[Record]:
    return parse_json(path, _parse, _KNOWN)


def _parse(fields: Fields, id: str) -> Record:
    words = Tokenised(field(fields, "words", list))
    aspects, opinions = field(fields, "aspects", list), field(fields, "opinions", list)
    if len(aspects) != len(opinions):
        raise ValueError(f"cannot pair {len(aspects)} aspects with {len(opinions)} opinions")
    return words.record(id, (_triplet(words, *pair) for pair in zip(aspects, opinions, strict=True)))


def _triplet(words: Tokenised, aspect: Fields, opinion: Fields) -> Object:
    if len({term["index"] for term in (aspect, opinion) if "index" in term}) > 1:
        raise ValueError("an aspect and the opinion at its position differ in 'index'; are they a pair?")
    arguments = _argument(words, ASPECT, aspect), _argument(words, OPINION, opinion)
    return Object(RELATION, aspect["polarity"], arguments)


def _argument(words: Tokenised, role: str, fields: Fields) -> Argument:
    argument = sliced(words, role, field(fields, "from", int), field(fields, "to", int))
    term = fields.get("term") or ""
    return confirmed(argument, term if isinstance(term, str) else " ".join(term))
