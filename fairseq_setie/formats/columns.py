"""The columns of a CoNLL file: what separates them, and which hold the token and the tag."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from .bio import OUTSIDE, TAG, UNLABELLED

logger = logging.getLogger(__name__)

_PHRASE_TAGS = {"B-NP", "I-NP"}  # CoNLL-2003 has a column of these before its entities


@dataclass(frozen=True)
class Columns:
    separator: str | None
    """None stands for tabs or, on a line without any, spaces."""
    count: int
    token: int
    tag: int | None

    @classmethod
    def of(cls, lines: Sequence[str], place: str) -> "Columns":
        """The layout of `lines`, which hold one token each and start at `place`."""
        separator = None
        if len(_split(lines[0], None)) == 1:
            separator = next((mark for mark in "|;," if all(mark in line[1:] for line in lines)), None)
        rows = [_split(line, separator) for line in lines]
        count = min(map(len, rows)) if separator else len(rows[0])
        columns = [set(cells) for cells in zip(*(row for row in rows if len(row) == count), strict=True)]
        if count == 1:
            if OUTSIDE in columns[0] and all(map(TAG.fullmatch, columns[0])):
                raise ValueError(
                    "the file has tags but no tokens; put each token before its tag, "
                    "or score it with --pred-format tags"
                )
            return cls(separator, count, token=0, tag=None)
        numbered = count > 2 and all(map(str.isdecimal, columns[0])) and columns[1] != {UNLABELLED}
        token = 1 if numbered else 0
        tagged = [index for index in range(token + 1, count) if _has_entity_tags(columns[index])]
        if len(tagged) > 1:
            logger.warning("%s: several columns hold tags; only column %d is read", place, tagged[-1] + 1)
        return cls(separator, count, token, tagged[-1] if tagged else count - 1)

    def parse(self, line: str) -> tuple[str, str]:
        """A line's token and tag."""
        cells = _split(line, self.separator, self.count)
        if len(cells) != self.count:
            raise ValueError(f"expected {self.count} columns as on the first lines, not {len(cells)}")
        tag = UNLABELLED if self.tag is None else cells[self.tag]
        if not TAG.fullmatch(tag):
            raise ValueError(f"expected a tag such as O, B-PER, I-PER or _, not {tag!r:.60}")
        return cells[self.token], tag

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
    return [cell for cell in line.split(" ") if cell]


def _has_entity_tags(cells: set[str]) -> bool:
    is_tagged = OUTSIDE in cells or (cells != {UNLABELLED} and all(map(TAG.fullmatch, cells)))
    return is_tagged and cells.isdisjoint(_PHRASE_TAGS)
