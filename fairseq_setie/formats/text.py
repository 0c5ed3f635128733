"""`text`: one input on each line."""

from collections.abc import Iterator
from pathlib import Path

from ..files import read_lines
from ..records import MAX_CHARACTERS, Record


def read(path: Path) -> Iterator[Record]:
    """Blank lines count, so that output and input line up."""
    for number, (_, line) in enumerate(read_lines(path, longest=MAX_CHARACTERS), 1):
        yield Record(str(number), line.removesuffix("\n"))
