"""The columns of a CoNLL file: what separates them, and which hold the token and the tags."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode

from .bio import OUTSIDE, TAG, UNLABELLED

_PHRASE_TAGS = {"B-NP", "I-NP", "B-VP", "I-VP"}  # CoNLL-2003 has a column of these before its entities
_BLANK = " "
"""Stands for the token on a line whose token is white space or missing."""


@dataclass(frozen=True)
class Columns:
    separator: str | None
    """None stands for tabs or, on a line without any, spaces."""
    count: int
    token: int
    tags: tuple[int, ...]
    """The indices of the columns of tags: several if entities nest, and none in a file of tokens alone."""

    @classmethod
    def of(cls, lines: Sequence[str]) -> Columns:
        """The layout of `lines`, which hold one token each."""
        lines = [line for line in lines if line[0] not in " \t"] or lines  # skip lines whose token is blank
        separator = None
        if len(_split(lines[0], None)) == 1:
            separator = next((mark for mark in "|;," if all(mark in line[1:] for line in lines)), None)
        rows = [_split(line, separator) for line in lines]
        count = min(map(len, rows)) if separator else mode(map(len, rows))
        columns = list(zip(*(row for row in rows if len(row) == count), strict=True))
        if count == 1:
            if OUTSIDE in columns[0] and all(map(TAG.fullmatch, columns[0])):
                raise ValueError(
                    "the file has tags but no tokens; put each token before its tag, "
                    "or score it with --pred-format tags"
                )
            return cls(separator, count, token=0, tags=())
        numbered = count > 2 and all(map(str.isdecimal, columns[0])) and set(columns[1]) != {UNLABELLED}
        token = 1 if numbered else 0
        others = [index for index in range(token + 1, count) if _PHRASE_TAGS.isdisjoint(columns[index])]
        tagged = [index for index in others if _mostly_tags(columns[index])]
        meant = [index for index in others if OUTSIDE in columns[index]]  # malformed tags, for `parse` to report
        return cls(separator, count, token, tuple(tagged or meant[-1:] or [count - 1]))

    def parse(self, line: str) -> list[str]:
        """Split a line into its cells. Raises `ValueError` if their number or a tag is wrong."""
        cells = _split(line, self.separator, self.count)
        if len(cells) != self.count:
            cells = self._with_blank_token(line, cells)
        for index in self.tags:
            if not TAG.fullmatch(cells[index]):
                raise ValueError(f"expected a tag such as O, B-PER, I-PER or _, not {cells[index]!r:.60}")
        return cells

    def _with_blank_token(self, line: str, found: list[str]) -> list[str]:
        """Split a line whose token is white space, so that the usual split `found` too few cells."""
        gap = re.match(r"\d+[ \t]{2,}" if self.token else r"[ \t]+", line)
        if gap and not self.separator:
            cells = [*gap[0].split(), _BLANK, *_split(line[gap.end() :], None)]
            if len(cells) == self.count:
                return cells
        raise ValueError(f"expected {self.count} columns as on the first lines, not {len(found)}")

    def fit(self, line: str) -> bool:
        try:
            self.parse(line)
        except ValueError:
            return False
        return True


def _split(line: str, separator: str | None, count: int = 0) -> list[str]:
    if separator:
        token, *others = line.rsplit(separator, count - 1)  # the token may hold the separator
        return [re.sub(r'^"(.+)"$', lambda quoted: quoted[1].replace('""', '"'), token), *others]
    if "\t" in line:
        return [cell.strip(" ") or cell for cell in line.split("\t") if cell]
    cells = line.split(" ")
    return [cell for cell in cells if cell] if "" in cells else cells


def _mostly_tags(cells: Sequence[str]) -> bool:
    labelled = [cell for cell in cells if cell != UNLABELLED]
    return 2 * sum(TAG.fullmatch(cell) is not None for cell in labelled) > len(labelled)
