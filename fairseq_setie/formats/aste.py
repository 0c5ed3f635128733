"""`aste`: sentiment triplets as in ASTE-Data-V2: `The soup was cold .####[([1], [3], 'NEG')]`."""

import ast
from collections.abc import Iterator
from pathlib import Path

from ..records import RELATION, Object, Record, Tokenised
from .reading import parse_lines


def read(path: Path) -> Iterator[Record]:
    return parse_lines(path, _parse)


def _parse(line: str, id: str) -> Record:
    sentence, separator, literal = line.rpartition("####")
    if not separator:
        raise ValueError("expected `sentence####[triplets]`, but there is no ####")
    try:
        triplets = ast.literal_eval(literal.strip())
    except (SyntaxError, ValueError):
        raise ValueError("expected triplets such as [([1], [3], 'NEG')] after the ####") from None
    words = Tokenised(sentence.split())
    objects = []
    for aspect, opinion, polarity in triplets:
        arguments = (
            words.argument("aspect", aspect[0], aspect[-1]),
            words.argument("opinion", opinion[0], opinion[-1]),
        )
        objects.append(Object(RELATION, polarity, arguments))
    return words.record(id, objects)
