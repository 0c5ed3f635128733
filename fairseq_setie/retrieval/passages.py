"""Documents cut into passages of whole sentences, and the choice of those that are worth re-ranking."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import regex

from ..text.sentences import split_sentences
from ..text.words import UNSPACED
from .corpora import Document
from .index import Hit
from .terms import query_terms, terms, words

_LONG_WORD = 30
"""Characters per word beyond which a text is measured by its characters."""
_ASIDE = regex.compile(r" ?[(（][^()（）]*[)）]| ?\[[^\[\]]*\]")
_PIECE = regex.compile(rf"\s*(?:{UNSPACED}\p{{M}}*|[\S--{UNSPACED}]{{1,{_LONG_WORD}}})", regex.V1)
_SHORTEST_DEFINITION = 5  # words
_OVERLAP_WEIGHT = 2


class Passage(NamedTuple):
    document: Document
    position: int
    """Its index among its document's passages."""
    body: str
    score: float

    @property
    def text(self) -> str:
        """The body, after the title unless it begins with that."""
        title = " ".join(self.document.title.split())
        repeated = self.body.startswith(title) and not self.body[len(title) :][:1].isalnum()
        return self.body if repeated or not title else f"{title}: {self.body}"

    def to_dict(self) -> dict[str, Any]:
        return {"doc_id": self.document.id, "text": self.text, "score": round(self.score, 4)}


def passages_of(hit: Hit, length: int) -> list[Passage]:
    """Cut a hit's document into passages of whole sentences, of up to `length` words unless one sentence is longer."""
    bodies: list[str] = []
    room = 0
    for sentence, size in _sentences(hit.document.text.strip() or hit.document.title, length):
        if not bodies or size > room or len(bodies[-1] + sentence) > _LONG_WORD * length:
            bodies.append("")
            room = length
        bodies[-1] += sentence
        room = max(0, room - size)
    return [Passage(hit.document, position, " ".join(body.split()), hit.score) for position, body in enumerate(bodies)]


def definition_of(hit: Hit, length: int) -> Passage:
    """The first sentence, without the dates and pronunciations in brackets that would use up a model's context."""
    lead = _ASIDE.sub("", _ASIDE.sub("", hit.document.text[: 100 * length]))
    body, total = "", 0
    for sentence, size in _sentences(lead.strip() or hit.document.title, length):
        # The stop of an unknown abbreviation is followed by a small letter, or comes too early.
        goes_on = total < _SHORTEST_DEFINITION or (sentence[0].islower() and not body.islower())
        if body and (not goes_on or total + size > length):
            break
        body, total = body + sentence, total + size
    return Passage(hit.document, 0, " ".join(body.split()), hit.score)


def leading(passages: Sequence[Passage], count: int) -> list[Passage]:
    """Choose `count` passages, taking every document's first before any second, and keep them in their order."""
    chosen = sorted(range(len(passages)), key=lambda index: passages[index].position)[:count]
    return [passages[index] for index in sorted(chosen)]


def lexically_best(sentence: str, passages: Sequence[Passage], count: int) -> list[Passage]:
    """The `count` best passages by their document's score plus the rare words that they share with `sentence`."""
    wanted = {term[:6] for term in query_terms(sentence)}  # a prefix does for a stem here
    shared = [sorted(wanted.intersection(term[:6] for term in terms(passage.text))) for passage in passages]
    holders = Counter(chain.from_iterable(shared))
    scores = [
        passage.score + _OVERLAP_WEIGHT * sum(math.log1p(len(passages) / holders[term]) for term in found)
        for passage, found in zip(passages, shared, strict=True)
    ]
    return [passages[index] for index in sorted(range(len(passages)), key=lambda index: -scores[index])[:count]]


def sampled(sentence: str, passages: Sequence[Passage], count: int, seed: int) -> list[Passage]:
    """A random `count` of `passages`, as in the paper. The draw depends only on `sentence` and `seed`."""
    return random.Random(ascii((seed, sentence))).sample(passages, min(count, len(passages)))


def _sentences(text: str, length: int) -> Iterator[tuple[str, int]]:
    """Yield (sentence with its trailing space, number of words). One of over twice `length` words is split."""
    for span in split_sentences(text):
        sentence = regex.sub(r"\s+", " ", text[slice(*span)]).lstrip()
        if (size := len(words(sentence))) <= 2 * length and len(sentence) <= _LONG_WORD * length:
            yield sentence, size
            continue
        pieces = _PIECE.findall(sentence)
        pieces[-1:] = [piece + sentence[len(sentence.rstrip()) :] for piece in pieces[-1:]]
        for start in range(0, len(pieces), length):
            yield "".join(pieces[start : start + length]), length
