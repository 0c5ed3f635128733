"""`pubtator`: a title, an abstract, a line for each mention, and lines that relate the mentions' concepts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from ..errors import located
from ..io.files import name_of, read_lines
from ..records import MENTION, Argument, Record, check_counts
from .building import entity, relation
from .faults import FaultCounter
from .offsets import Marked, placed
from .reading import checked, of_one_record
from .skipping import skippable

_PASSAGE = re.compile(r"(?P<id>[^|\t]+)\|(?P<part>[ta])\|(?P<text>.*)")
_EXPECTED = "expected `ID|t|title`, `ID|a|abstract`, or with tabs `ID start end text type concept` or `ID label A B`"


def read(path: Path) -> Iterator[Record]:
    file = name_of(path)
    differing = FaultCounter(f"{file}: recorded texts that differ from the text at their offsets, which was used")
    unplaced = FaultCounter(f"{file}: relations with a concept that has no mention, and so is implicit")
    for lines in _documents(path):
        with skippable():
            yield checked(_Document(lines).record(differing, unplaced), lines[0][0])
    differing.warn()
    unplaced.warn()


def _documents(path: Path) -> Iterator[list[tuple[str, str]]]:
    """The lines of each document, with their places. A title starts one, with or without a blank line before it."""
    titles = 0

    def number(pair: tuple[str, str]) -> int:
        nonlocal titles
        titles += bool((passage := _PASSAGE.match(pair[1])) and passage["part"] == "t")
        return titles

    lines = ((place, line.removesuffix("\n")) for place, line in read_lines(path) if line.strip())
    return (list(of_one_record(document)) for _, document in groupby(lines, key=number))


class _Document:
    def __init__(self, lines: list[tuple[str, str]]) -> None:
        self.id = ""
        self.parts: dict[str, str] = {}
        self.marks: list[tuple[str, str, Marked]] = []
        self.concepts: list[str] = []
        """What each of `marks` names."""
        self.relations: list[tuple[str, str, str, str]] = []
        for place, line in lines:
            with located(place):
                self._add(place, line)
                check_counts(objects=len(self.marks) + len(self.relations))

    def _add(self, place: str, line: str) -> None:
        if passage := _PASSAGE.fullmatch(line):
            self.id = self.id or passage["id"].strip()
            self._check_id(passage["id"].strip())
            if passage["part"] in self.parts:
                raise ValueError(f"document {self.id} has a second abstract")
            self.parts[passage["part"]] = passage["text"]
            return
        match [cell.strip() for cell in line.split("\t")]:
            case [id, start, end, text, type, *others] if start.isdecimal() and end.isdecimal() and type:
                self.marks.append((place, type, Marked([(int(start), int(end))], text)))
                self.concepts.append(others[0] if others else "")
            case [id, label, head, tail, *_] if label[:1].isalpha() and head and tail:
                self.relations.append((place, label, head, tail))
            case _:
                raise ValueError(_EXPECTED)
        self._check_id(id)

    def _check_id(self, id: str) -> None:
        if id != self.id:
            raise ValueError(f"this line belongs to document {id!r:.60}, but does not follow its title")

    def _text(self) -> str:
        """The title and the abstract. Spaces at their ends are kept only if the offsets count them."""
        parts = self.parts.get("t", ""), self.parts.get("a", "")
        texts = (f"{title} {abstract}" if abstract else title for title, abstract in (map(str.rstrip, parts), parts))
        return max(texts, key=lambda text: sum(mark.fits(text) for _, _, mark in self.marks))

    def record(self, differing: FaultCounter, unplaced: FaultCounter) -> Record:
        text = self._text()
        mentions = placed(self.marks, text, differing)
        named: dict[str, list[Argument]] = defaultdict(list)
        for mention, concept in zip(mentions, self.concepts, strict=True):
            # A mention may name several concepts. The id of a variant holds bars of its own.
            for each in {concept, *re.split(r"[,;]", concept), *re.split(r"[,;|]", concept)}:
                named[each].append(mention)
        objects = [entity(mention) for mention in mentions]
        for place, label, head, tail in self.relations:
            unplaced.add(place, not (named[head] and named[tail]))
            objects.append(relation(label, _earliest(named[head], text), _earliest(named[tail], text)))
        return Record(self.id, text, tuple(objects))


def _earliest(mentions: list[Argument], text: str) -> Argument:
    """A concept's first mention in the text, with the places of the others."""
    if not mentions:
        return Argument(MENTION)
    first, *others = sorted(mentions, key=lambda mention: mention.spans)
    return Argument.at(text, MENTION, first.spans, first.type, [other.spans[0] for other in others])
