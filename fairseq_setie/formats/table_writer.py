"""Writing `csv` and `tsv`: a flat table for spreadsheets, with a row for each object.

The fields of `meta`, which are the other columns of a table that was read, follow the usual columns.
"""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import chain, islice
from pathlib import Path

from ..io.outputs import is_stream
from ..io.spool import Spool
from ..records import Record
from .faults import FaultCounter
from .flat_table import COLUMNS, headings, object_rows, own_fields
from .writing import write_text

_BOM = "\ufeff"  # without it, Excel takes the file for the system's legacy encoding
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)*([eE][+-]?[0-9]+)?%?")  # it starts as a formula does, but is none
_LONGEST_CELL = 32_767  # UTF-16 units; Excel spills any more into the next row


def write_csv(records: Iterable[Record], path: Path | None) -> None:
    _write(records, path, ",")


def write_tsv(records: Iterable[Record], path: Path | None) -> None:
    _write(records, path, "\t")


def _write(records: Iterable[Record], path: Path | None, delimiter: str) -> None:
    cut = FaultCounter(f"cells cut short, since a spreadsheet's hold {_LONGEST_CELL:,} characters; jsonl keeps all")
    late = FaultCounter("fields of meta left out, since the first record lacks them; with --out FILE all are kept")
    names, records = _own_names(records, can_wait=path is not None and not is_stream(path))
    header = _table([[*COLUMNS, *(_fit(_inert(name)) for name in headings(names))]], delimiter)
    tables = (_table(_rows(record, names, cut, late), delimiter) for record in records)
    write_text(chain([_BOM + header], tables), path)
    cut.warn()
    late.warn()


def _own_names(records: Iterable[Record], can_wait: bool) -> tuple[list[str], Iterable[Record]]:
    """The names of the user's own columns, and the records again. A stream cannot wait for more than the first."""
    if can_wait and not isinstance(records, Spool):
        records = Spool(records)
    seen: Iterable[Record] = records
    if not isinstance(records, Spool):
        rest = iter(records)
        seen = list(islice(rest, 1))
        records = chain(seen, rest)
    return list(dict.fromkeys(name for record in seen for name in _own_cells(record))), records


def _own_cells(record: Record) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
        for name, value in own_fields(record).items()
    }


def _table(rows: Iterable[Iterable[str]], delimiter: str) -> str:
    table = StringIO()
    csv.writer(table, delimiter=delimiter).writerows(rows)
    return table.getvalue()


def _rows(record: Record, names: list[str], cut: FaultCounter, late: FaultCounter) -> Iterator[list[str]]:
    def cell(text: str) -> str:
        whole = _inert(text)
        fitting = _fit(whole)
        cut.add(f"record {record.id}", fitting != whole)
        return fitting

    shared = [cell(record.id), cell(record.text)]
    given = _own_cells(record)
    late.add(f"record {record.id}", len(given.keys() - names))
    own = [text if _NUMBER.fullmatch(text := given.get(name, "")) else cell(text) for name in names]
    for cells in object_rows(record):
        yield [*shared, *map(cell, cells), *own]


def _inert(text: str) -> str:
    """Escape `text` so that no spreadsheet takes it for a formula, even after dropping NULs or leading spaces."""
    text = text.replace("\0", " ")
    return f"'{text}" if _FORMULA.match(text) else text


def _fit(text: str) -> str:
    units = text.encode("utf-16-le")
    if len(units) <= 2 * _LONGEST_CELL:
        return text
    return units[: 2 * (_LONGEST_CELL - 1)].decode("utf-16-le", errors="ignore") + "…"
