"""The items of a JSON array, one at a time, however long the array is."""

import json
import re
from collections.abc import Iterator
from io import StringIO
from itertools import count

from ..errors import SetieError, located
from ..io.files import LONGEST_RECORD, too_long
from ..io.nesting import TOO_DEEP

OPENING = re.compile(r"\s*\[(?:\s*(?P<closed>\]))?")
_SEPARATOR = re.compile(r"\s*(?:,|(?P<closed>\]))")
_NON_BLANK = re.compile(r"\S")


def items(pieces: Iterator[str], name: str) -> Iterator[tuple[str, str]]:
    """Yield (place, JSON text) for each item of the array. The place names the line where the item starts."""
    buffer = _Buffer(pieces)
    gap = OPENING.match(buffer.text)
    for number in count(1):
        assert gap
        buffer.move_to(gap.end())
        place = f"{name}:{buffer.line}"
        if gap["closed"]:
            break
        place += f": item {number}"
        end = _end_of_item(buffer, place)
        if not (gap := _SEPARATOR.match(buffer.text, end)):
            raise SetieError(f"{place}: expected a comma or the array's closing ] after it")
        yield place, buffer.text[buffer.start : end]
    if buffer.ahead:
        raise SetieError(f"{place}: the file goes on after the end of its JSON array")


def invalid(error: json.JSONDecodeError, where: str) -> str:
    return f"invalid JSON at {where}: {error.msg}; expected an array of objects, or one object on each line"


class _Buffer:
    """A sliding part of a file. After `start` it holds the rest of the file, or more than the longest record."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = pieces
        self.text, self.start, self.line = self._more(), 0, 1

    @property
    def ahead(self) -> int:
        return len(self.text) - self.start

    def line_at(self, index: int) -> int:
        return self.line + self.text.count("\n", self.start, index)

    def move_to(self, index: int) -> None:
        """Move `start` to the first non-blank character from `index` on. This invalidates earlier indices."""
        self.line, self.start = self.line_at(index), index
        if self.ahead <= LONGEST_RECORD and (more := self._more()):
            self.text, self.start = self.text[index:] + more, 0
        if found := _NON_BLANK.search(self.text, self.start):
            self.line = self.line_at(found.start())
        self.start = found.start() if found else len(self.text)

    def _more(self) -> str:
        more = StringIO()
        while more.tell() <= LONGEST_RECORD and (piece := next(self._pieces, "")):
            more.write(piece)
        return more.getvalue()


def _end_of_item(buffer: _Buffer, place: str) -> int:
    with located(place):
        try:
            return json.JSONDecoder().raw_decode(buffer.text, buffer.start)[1]
        except RecursionError:
            raise ValueError(TOO_DEEP) from None
        except json.JSONDecodeError as error:
            reached = len(buffer.text) if error.msg.startswith("Unterminated") else error.pos
            if reached - buffer.start < LONGEST_RECORD:
                raise ValueError(invalid(error, f"line {buffer.line_at(error.pos)}, column {error.colno}")) from None
    raise too_long(place)
