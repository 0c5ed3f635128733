"""File formats. Each is one module with a `read`, and one line in the table below."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ..records import Record
from . import aste, jsonl, text

READERS: dict[str, Callable[[Path], Iterator[Record]]] = {
    "jsonl": jsonl.read,
    "text": text.read,
    "aste": aste.read,
}


def read(path: Path, format: str = "jsonl") -> Iterator[Record]:
    """The records of a file, in order. A malformed one raises `SetieError("file:line: cause")`."""
    return READERS[format](path)
