"""File formats. Each is one module with a `read` or a `write`, and one line in a table below."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..errors import SetieError
from ..io.files import name_of
from ..io.outputs import is_stream
from ..io.spool import Spool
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
    table,
    table_writer,
    tags,
    text,
    uie,
)
from .trimming import trimmed

TABLES: dict[str, Callable[..., Iterator[Record]]] = {"csv": table.read_csv, "tsv": table.read_tsv}
"""The readers that also take the name of a column."""

READERS: dict[str, Callable[[Path], Iterator[Record]]] = {
    "jsonl": jsonl.read,
    "text": text.read,
    **TABLES,
    "aste": aste.read,
    "aste-v1": aste_v1.read,
    "bartabsa": bartabsa.read,
    "spert": spert.read,
    "dygie": dygie.read,
    "dygie-gold": dygie.read_gold,
    "dygie-predicted": dygie.read_predicted,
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
    "csv": table_writer.write_csv,
    "tsv": table_writer.write_tsv,
    "conll": conll.write,
    "tags": tags.write,
    "brat": brat_writer.write,
}


def read(path: Path, format: str = "jsonl", column: str | None = None, *, assumed: bool = False) -> Iterator[Record]:
    """The records of a file, in order, with the outer white space of spans, labels, roles and types trimmed.

    `column` names the text of a table. `assumed` says that `format` is only a default, and then JSON is not taken
    for text. A malformed record raises `SetieError("file:line: cause")`.
    """
    if column is None:
        reader = text.read_unless_json if assumed and format == "text" else READERS[format]
        return trimmed(reader(path), name_of(path))
    if format not in TABLES:
        raise SetieError(f"--column needs --format {' or '.join(TABLES)}, not {format}")
    return TABLES[format](path, column)


def write(records: Iterable[Record], path: Path | None, format: str = "jsonl") -> None:
    """Write all of `records` or none, to stdout if `path` is None."""
    stream(Spool(records) if path is None or is_stream(path) else records, path, format)


def stream(records: Iterable[Record], path: Path | None, format: str = "jsonl") -> None:
    """As `write`, but stdout gets each record as it comes."""
    WRITERS[format](records, path)
