"""`aste`: sentiment triplets as in ASTE-Data-V2: `The soup was cold .####[([1], [3], 'NEG')]`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..io.files import is_unicode
from ..records import RELATION, Argument, Object, Record, Tokenised
from .building import ASPECT, OPINION, between, listed
from .faults import FaultCounter
from .reading import HALF_A_CHARACTER, LONGEST_LITERAL, integers, literal, parse_lines

_LINE = re.compile(r"(?P<sentence>.*?)(?:#### *|\t *)+(?P<triplets>\[\s*[(\[\]].*?)(?:(?:####|\t).*)?")
_EXPECTED = "expected a sentence, #### and triplets such as [([1], [3], 'NEG')]"

Triplet = tuple[Sequence[int], Sequence[int], str]


def read(path: Path) -> Iterator[Record]:
    pairs = FaultCounter(f"{path} lists every index of some spans, yet pairs such as [1, 3] were read as two ends")
    lists_every_index = False

    def parse(line: str, id: str) -> Record:
        nonlocal lists_every_index
        record, spans = _parse(line, id)
        pairs.add(f"record {id}", sum(len(span) == 2 and span[1] - span[0] > 1 for span in spans))
        lists_every_index |= any(len(span) > 2 for span in spans)
        return record

    yield from parse_lines(path, parse, LONGEST_LITERAL)
    if lists_every_index:
        pairs.warn()


def _parse(line: str, id: str) -> tuple[Record, list[Sequence[int]]]:
    """The line's record, and the token indices of each span as the line gives them."""
    if not (parts := _LINE.fullmatch(line)):
        raise ValueError(_EXPECTED)
    words, triplets = Tokenised(parts["sentence"].split()), _triplets(parts["triplets"])
    objects = [
        Object(RELATION, polarity, (_argument(words, ASPECT, aspect), _argument(words, OPINION, opinion)))
        for aspect, opinion, polarity in triplets
    ]
    return words.record(id, objects), [span for triplet in triplets for span in triplet[:2]]


def _triplets(text: str) -> list[Triplet]:
    try:
        triplets = [(aspect, opinion, polarity) for aspect, opinion, polarity, *_ in literal(text, _EXPECTED)]
    except TypeError, ValueError:
        raise ValueError(_EXPECTED) from None
    if not all(integers(aspect) and integers(opinion) for aspect, opinion, _ in triplets):
        raise ValueError(f"{_EXPECTED}, with lists of token indices")
    if not all(is_unicode(str(polarity)) for _, _, polarity in triplets):
        raise ValueError(HALF_A_CHARACTER)
    return triplets


def _argument(words: Tokenised, role: str, indices: Sequence[int]) -> Argument:
    return between(words, role, indices[0], indices[1]) if len(indices) == 2 else listed(words, role, indices)
