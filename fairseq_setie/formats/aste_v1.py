"""`aste-v1`: sentiment triplets as tags: `Cold soup####Cold=O soup=T-NEG####Cold=S soup=O`.

The number of letters in a tag is its group. Each aspect forms a triplet with each opinion of its group.
"""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path

from ..records import MAX_OBJECTS, RELATION, Argument, Object, Record, Tokenised
from .building import ASPECT, OPINION
from .reading import parse_lines

_SEPARATOR = re.compile(r"(?<! )####|####(?!#)|\t")  # a sentence may start or end with the word #
_TAGS = {
    ASPECT: (re.compile(r".*=(?:O|(T+)-(\w+))"), "word=O or word=T-POS"),
    OPINION: (re.compile(r".*=(?:O|(S+)())"), "word=O or word=S"),
}


def read(path: Path) -> Iterator[Record]:
    return parse_lines(path, _parse)


def _parse(line: str, id: str) -> Record:
    columns = _SEPARATOR.split(line)
    if len(columns) < 3:
        raise ValueError("expected `sentence####aspect tags####opinion tags`")
    words = Tokenised(columns[0].split())
    aspects, opinions = list(_tagged(words, ASPECT, columns[1])), list(_tagged(words, OPINION, columns[2]))
    objects = (
        Object(RELATION, polarity, (aspect, opinion))
        for group, polarity, aspect in aspects
        for other, _, opinion in opinions
        if group == other
    )
    return words.record(id, islice(objects, MAX_OBJECTS + 1))  # enough to be refused; the pairs may be billions


def _tagged(words: Tokenised, role: str, column: str) -> Iterator[tuple[int, str, Argument]]:
    """The group, the polarity and the argument of each run of words with one tag."""
    tags = [_tag(role, item) for item in column.split()]
    if len(tags) != len(words.tokens):
        raise ValueError(f"the sentence has {len(words.tokens)} words but {len(tags)} {role} tags")
    for (letters, polarity), run in groupby(range(len(tags)), key=tags.__getitem__):
        if letters:
            indices = list(run)
            yield len(letters), polarity, words.argument(role, indices[0], indices[-1])


def _tag(role: str, item: str) -> tuple[str, ...]:
    pattern, example = _TAGS[role]
    if not (tag := pattern.fullmatch(item)):
        raise ValueError(f"expected an {role} tag such as {example}, not {item!r}")
    return tag.groups("")
