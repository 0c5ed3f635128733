"""Reading and writing records in many file formats.

Each format is one module with a `read` or a `write`, and one line in `READERS` or `WRITERS`.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from ..errors import SetieError
from ..io.outputs import is_stream
from ..io.spool import Spool
from ..records import Record
from . import (
    acos,
    asqp,
    aste,
    aste_v1,
    bartabsa,
    brat,
    brat_writer,
    casrel,
    conll,
    doccano,
    docred,
    dygie,
    genia,
    jsonl,
    label_studio,
    label_studio_writer,
    prodigy,
    pubtator,
    rebel,
    spert,
    table,
    table_writer,
    tags,
    text,
    tokens,
    uie,
)
from .screening import Screening

__all__ = ["READERS", "TABLES", "WRITERS", "read", "stream", "write"]
TABLES: dict[str, Callable[..., Iterator[Record]]] = {"csv": table.read_csv, "tsv": table.read_tsv}
"""The readers that also take the name of a column."""

READERS: dict[str, Callable[[Path], Iterator[Record]]] = {
    "jsonl": jsonl.read,
    "text": text.read,
    "paragraphs": text.read_paragraphs,
    **TABLES,
    "aste": aste.read,
    "aste-v1": aste_v1.read,
    "bartabsa": bartabsa.read,
    "asqp": asqp.read,
    "acos": acos.read,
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
    "label-studio": label_studio.read,
    "doccano": doccano.read,
    "prodigy": prodigy.read,
    "pubtator": pubtator.read,
    "tokens": tokens.read,
}
"""Each input format by name: a function from a path to the records in it."""

WITH_COLUMN = *TABLES, "label-studio"
"""The formats whose readers take `column`."""

WITH_UNANNOTATED = "label-studio", "prodigy"
"""The formats that tell which texts are not annotated. Their readers leave those out, unless given `unannotated`."""

WRITERS: dict[str, Callable[[Iterable[Record], Path | None], None]] = {
    "jsonl": jsonl.write,
    "csv": table_writer.write_csv,
    "tsv": table_writer.write_tsv,
    "conll": conll.write,
    "tags": tags.write,
    "brat": brat_writer.write,
    "label-studio": label_studio_writer.write,
    "doccano": doccano.write,
}
"""Each output format by name: a function that writes records to a path, or to stdout for None."""


def read(
    path: str | Path,
    format: str = "jsonl",
    column: str | None = None,
    *,
    assumed: bool = False,
    unannotated: bool = False,
    annotated: bool = True,
    skip_bad: bool = False,
) -> Iterator[Record]:
    """Read the records of a file, lazily and in order.

    Outer white space is trimmed from spans, labels, roles and types, and a warning counts the changes.

    Args:
        path: A UTF-8 file, gzipped if it ends in .gz; "-" for stdin; or, for brat, tokens and text, a folder.
        format: A key of `READERS`. It is not guessed from the file's name.
        column: For csv and tsv, the name of the column that holds the text. A table of one column needs none. For
            label-studio, the field of each task's data, if it is not plain which.
        assumed: Whether `format` is only the caller's default. If so, "text" refuses a file that looks like JSON.
        unannotated: Whether to keep the tasks of an annotation tool that were not completed. They would pass for texts
            without objects, so by default they are left out, and a warning counts them.
        annotated: Whether to keep the tasks that were completed or, in any other format, the records with objects.
        skip_bad: Whether to go on without the records that are malformed or too large. A warning lists and counts them.

    Returns:
        An iterator over the records.

    Raises:
        SetieError: `column` is given for a format that has none. During iteration: the file cannot be read, or a record
            is malformed or too large. The message then has a line `file:line: cause` for each of the first 20.
        KeyError: There is no such format.

    Example:
        >>> from fairseq_setie import Record, formats
        >>> formats.write([Record("1", "The soup was cold.")], "reviews.jsonl")
        >>> [record.text for record in formats.read("reviews.jsonl")]
        ['The soup was cold.']
    """
    path = Path(path)
    reader: Callable[..., Iterator[Record]] = text.read_unless_json if assumed and format == "text" else READERS[format]
    if column is not None:
        if format not in WITH_COLUMN:
            raise SetieError(f"--column needs --format {' or '.join(WITH_COLUMN)}, not {format}")
        reader = partial(reader, column=column)
    if format in WITH_UNANNOTATED:
        reader = partial(reader, unannotated=unannotated, annotated=annotated)
    is_meant = format in ("text", "paragraphs") and not assumed  # any file may be wanted as lines of text
    records = Screening(path, None if is_meant else format, skip_bad).sound(reader(path))
    return records if annotated else (record for record in records if not record.objects)


def write(records: Iterable[Record], path: str | Path | None, format: str = "jsonl") -> None:
    """Write records. If iterating over them fails, nothing is written, and an existing file stays as it was.

    Objects that the format cannot hold are left out, and a warning counts them.

    Args:
        records: The records to write.
        path: The file to create or replace, gzipped if it ends in .gz; None for stdout; or, for brat, a new or empty
            folder.
        format: A key of `WRITERS`.

    Raises:
        SetieError: `path` does not suit the format, or the disk is full.
        OSError: The system refuses to write there.
        KeyError: There is no such format.
    """
    stream(Spool(records) if path is None or is_stream(Path(path)) else records, path, format)


def stream(records: Iterable[Record], path: str | Path | None, format: str = "jsonl") -> None:
    """Like `write`, but stdout or a pipe gets each record at once, so a failure can leave partial output there.

    Args:
        records: The records to write.
        path: As for `write`. A regular file is still written whole or not at all.
        format: A key of `WRITERS`.

    Raises:
        SetieError: `path` does not suit the format, or the disk is full.
        OSError: The system refuses to write there.
        KeyError: There is no such format.
    """
    WRITERS[format](records, None if path is None else Path(path))
