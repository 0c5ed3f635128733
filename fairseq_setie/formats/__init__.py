"""File formats. Each is one module with a `read` or a `write`, and one line in a table below."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..records import Record
from . import (
    aste,
    aste_v1,
    bartabsa,
    brat,
    brat_writer,
    casrel,
    conll,
    docred,
    dygie,
    genia,
    jsonl,
    rebel,
    spert,
    text,
    uie,
)

READERS: dict[str, Callable[[Path], Iterator[Record]]] = {
    "jsonl": jsonl.read,
    "text": text.read,
    "aste": aste.read,
    "aste-v1": aste_v1.read,
    "bartabsa": bartabsa.read,
    "spert": spert.read,
    "dygie": dygie.read,
    "casrel": casrel.read,
    "docred": docred.read,
    "rebel": rebel.read,
    "uie": uie.read,
    "genia": genia.read,
    "brat": brat.read,
    "conll": conll.read,
}

WRITERS: dict[str, Callable[[Iterable[Record], Path | None], None]] = {
    "jsonl": jsonl.write,
    "conll": conll.write,
    "brat": brat_writer.write,
}


def read(path: Path, format: str = "jsonl") -> Iterator[Record]:
    """The records of a file, in order. A malformed one raises `SetieError("file:line: cause")`."""
    return READERS[format](path)


def write(records: Iterable[Record], path: Path | None, format: str = "jsonl") -> None:
    """Write all of `records` or none, to stdout if `path` is None."""
    WRITERS[format](records, path)
