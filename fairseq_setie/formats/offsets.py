"""Working out how a file counts offsets, by comparing them with the text that it records for each span."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, product
from typing import NamedTuple

from ..errors import SetieError, located
from ..records import MENTION, Argument, Span
from .building import agrees
from .faults import FaultCounter


class Marked(NamedTuple):
    """The offsets that a file gives for a mention, and the text that it records for them, which may be empty."""

    spans: list[Span]
    recorded: str

    def readings(self, text: str) -> Iterator[str]:
        """The covered text as one line would record it, with the fragments in file order and then in text order."""
        for spans in self.spans, sorted(self.spans):
            yield re.sub(r"[\r\n]", " ", " ".join(text[start:end] for start, end in spans))

    def fits(self, text: str) -> bool:
        start, end = self.spans[0]
        if not self.recorded or (len(self.spans) == 1 and text[start:end] == self.recorded):
            return True
        wanted = self.recorded, self.recorded.strip()
        return any(reading in wanted for reading in self.readings(text))


def placed(marks: Sequence[tuple[str, str, Marked]], text: str, differing: FaultCounter) -> list[Argument]:
    """The argument of each mention of one text. Each of `marks` is its `file:line`, its type and its offsets.

    Offsets are trusted over recorded texts, unless most of them differ by more than spacing and case.
    """
    arguments, wrong = [], []
    for (place, type, _), mark in zip(marks, in_characters(text, [mark for _, _, mark in marks]), strict=True):
        with located(place):
            argument = Argument.at(text, MENTION, mark.spans, type)
        if not mark.fits(text):
            differing.add(place)
            if not agrees(argument, mark.recorded):
                wrong.append(f"{place}: the offsets of {mark.recorded!r:.60} cover {argument.text!r:.60}")
        arguments.append(argument)
    if 2 * len(wrong) > len(marks):
        raise SetieError(f"{wrong[0]}, and most of this text's are off; restore the text as it was when annotated")
    return arguments


def in_characters(text: str, marks: Sequence[Marked]) -> Sequence[Marked]:
    """Convert the offsets of `marks` to characters, by the way of counting under which most of them fit `text`."""

    def fitting(candidates: Sequence[Marked]) -> int:
        return sum(mark.fits(text) for mark in candidates)

    best, most = marks, fitting(marks)
    if most < len(marks):
        for offsets in _countings(text):
            moved = [Marked([_moved(span, offsets) for span in mark.spans], mark.recorded) for mark in marks]
            if (count := fitting(moved)) > most:
                best, most = moved, count
            if most == len(marks):
                break
    return best


def _countings(text: str) -> Iterator[list[int]]:
    """For each way in which tools count offsets, the offset of each character of `text` and of its end.

    Tools count characters, UTF-16 units or UTF-8 bytes, with or without a byte-order mark. An editor or git may also
    have changed the text's line ends since it was annotated.
    """
    line_ends: list[dict[str, int]] = [{}, {"\r": 0}, {"\r": 0, "\n": 2}]
    units = ("utf-32-le", 4), ("utf-16-le", 2), ("utf-8", 1)
    for (encoding, size), line_end in product(units, line_ends):
        widths = {character: len(character.encode(encoding)) // size for character in {*text, "\ufeff"}} | line_end
        for start in 0, widths["\ufeff"]:
            yield list(accumulate(map(widths.__getitem__, text), initial=start))


def _moved(span: Span, offsets: list[int]) -> Span:
    return bisect_left(offsets, span[0]), bisect_left(offsets, span[1])
