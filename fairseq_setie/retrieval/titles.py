"""Finding the documents whose title occurs in a sentence, since they define the things that it names."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from .corpora import Document
from .index import Hit, Index
from .terms import STOP_WORDS, terms, title_key, words

LONGEST_TITLE, LONGEST_SENTENCE = 12, 512
"""The most words in a title, and how many words of a text are searched for titles."""
COMMON, FEW = 0.01, 10
"""A word is common if more than this share of the documents hold it, and more than this number."""
UNKNOWN = 1e-6
"""A word may be a typo if no more than this share of the documents hold it."""
SHORTEST_NEAR_KEY, NEAR_WEIGHT = 5, 0.8
"""The fewest characters in a title that may match with a typo, and the factor on the score of such a match."""


class _Phrase(NamedTuple):
    places: range
    key: str


def title_matches(index: Index, sentences: Sequence[str], spelling: bool) -> list[list[Hit]]:
    """For each sentence, a document for each stretch of it that is a title, the most informative first."""
    split = [words(sentence)[:LONGEST_SENTENCE] for sentence in sentences]
    phrases = [list(_phrases(sentence)) for sentence in split]
    rarity = _Rarity(index)
    rarity.learn(chain.from_iterable(split))
    keys = list(dict.fromkeys(phrase.key for phrase in chain.from_iterable(phrases)))
    titled = {key: found for key, found in zip(keys, index.titled(keys, False), strict=True) if found}
    if spelling:
        unknown = rarity.unknown()
        keys = [key for key in keys if len(key) >= SHORTEST_NEAR_KEY and not unknown.isdisjoint(key.split())]
        keys = [key for key in keys if key not in titled]
        for key, found in zip(keys, index.titled(keys, True), strict=True):
            wrong = unknown.intersection(key.split())
            if found := [document for document in found if wrong.isdisjoint(title_key(document.title).split())]:
                titled[key] = found
        rarity.learn(word for key in keys for document in titled.get(key, ()) for word in words(document.title))
    return [_choose(sentence, found, titled, rarity) for sentence, found in zip(split, phrases, strict=True)]


class _Rarity:
    """Document frequencies, fetched in batches."""

    def __init__(self, index: Index) -> None:
        self._index, self._size = index, len(index)
        self._counts: dict[str, int] = {}

    def learn(self, found: Iterable[str]) -> None:
        new = sorted(set(found) - self._counts.keys() - STOP_WORDS)
        self._counts.update(zip(new, self._index.frequencies(new), strict=True))

    def unknown(self) -> set[str]:
        return {word for word, count in self._counts.items() if count <= UNKNOWN * self._size and not word.isdigit()}

    def of(self, found: Iterable[str]) -> float:
        """The sum of the words' inverse document frequencies."""
        return sum(math.log1p(self._size / (self._counts[word] + 1)) for word in found if word not in STOP_WORDS)

    def is_common(self, word: str) -> bool:
        return self._counts[word] > max(FEW, COMMON * self._size)


def _phrases(sentence: list[str]) -> Iterator[_Phrase]:
    for start in range(len(sentence)):
        for end in range(start + 1, min(len(sentence), start + LONGEST_TITLE) + 1):
            if not STOP_WORDS.issuperset(sentence[start:end]):
                yield _Phrase(range(start, end), " ".join(sentence[start:end]))


def _choose(
    sentence: list[str], phrases: list[_Phrase], titled: dict[str, list[Document]], rarity: _Rarity
) -> list[Hit]:
    matches = []
    for places, key in phrases:
        if key not in titled:
            continue
        document = _likeliest(titled[key], set(sentence) - set(key.split()), rarity)
        name = title_key(document.title)
        content = [word for word in name.split() if word not in STOP_WORDS]
        if len(content) > 1 or (content and _tells(content[0], document, rarity)):
            matches.append((rarity.of(content) * (1 if name == key else NEAR_WEIGHT), places, document))
    hits: list[Hit] = []
    taken: set[int] = set()
    for score, places, document in sorted(matches, key=lambda match: (-match[0], -len(match[1]))):
        if taken.isdisjoint(places):
            taken.update(places)
            hits.append(Hit(document, score))
    return hits


def _tells(word: str, document: Document, rarity: _Rarity) -> bool:
    """Whether a one-word title is informative: the word is rare, or the document always capitalises it as a name."""
    if word.isdigit() or len(word) == 1:
        return False
    if not rarity.is_common(word):
        return True
    bare = document.title.lower() == word != document.title
    return bare and document.title in document.text and word not in document.text


def _likeliest(namesakes: list[Document], around: set[str], rarity: _Rarity) -> Document:
    """The document that shares the rarest words with the rest of the sentence; on a tie, the shortest title."""

    def fit(document: Document) -> tuple[float, int]:
        shared = around.intersection(terms(f"{document.title} {document.text[:2000]}"))
        return rarity.of(sorted(shared)), -len(document.title)

    return max(namesakes, key=fit) if len(namesakes) > 1 else namesakes[0]
