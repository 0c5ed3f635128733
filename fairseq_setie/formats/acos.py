"""`acos`: sentiment quads with token offsets: `the screen is dim<TAB>1,2 DISPLAY#QUALITY 0 3,4`."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..io.files import name_of
from ..records import Object, Record, Tokenised
from .building import ASPECT, OPINION, quad, sliced
from .faults import FaultCounter
from .reading import parse_lines

QUAD = re.compile(r"(-?\d{1,9}),(-?\d{1,9}) +(\S+) +(\d) +(-?\d{1,9}),(-?\d{1,9})")
_POLARITIES = {"0": "negative", "1": "neutral", "2": "positive"}


def read(path: Path) -> Iterator[Record]:
    bare = FaultCounter(f"{name_of(path)}: lines without a quad, which are read as texts that have none")
    for record in parse_lines(path, _parse):
        bare.add(f"record {record.id}", not record.objects)
        yield record
    bare.warn()


def _parse(line: str, id: str) -> Record:
    sentence, *cells = line.split("\t")
    if QUAD.search(sentence):
        raise ValueError("expected a sentence, and a tab before each quad")
    words = Tokenised(sentence.split())
    return words.record(id, [_quad(words, cell.strip()) for cell in cells if cell.strip()])


def _quad(words: Tokenised, cell: str) -> Object:
    if not (parts := QUAD.fullmatch(cell)) or parts[4] not in _POLARITIES:
        raise ValueError(f"expected a quad such as `1,2 DISPLAY#QUALITY 0 3,4`, with 0, 1 or 2, not {cell!r:.60}")
    aspect = sliced(words, ASPECT, int(parts[1]), int(parts[2]))
    opinion = sliced(words, OPINION, int(parts[5]), int(parts[6]))
    return quad(aspect, parts[3], _POLARITIES[parts[4]], opinion)
