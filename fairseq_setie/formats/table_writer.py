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
from ..records import Argument, Object, Record
from .faults import FaultCounter
from .writing import write_text

_ARGUMENT = "role", "type", "text", "start", "end"
COLUMNS = (
    *("id", "text", "kind", "label", "score"),
    *(f"arg{number}_{name}" for number in (1, 2) for name in _ARGUMENT),
    *("other_arguments", "attributes"),
)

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
    header = _table([[*COLUMNS, *_headings(names)]], delimiter)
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
    """The record's `meta` by column, without a column that only repeats its id."""
    fields = record.meta if isinstance(record.meta, dict) else {} if record.meta is None else {"meta": record.meta}
    cells = {
        str(name): value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
        for name, value in fields.items()
    }
    return {
        name: cell for name, cell in cells.items() if name.casefold() != "id" or cell.strip() not in ("", record.id)
    }


def _headings(names: list[str]) -> Iterator[str]:
    """`names`, with `meta.` before any that one of the usual columns has."""
    taken = {*COLUMNS, *names}
    for name in names:
        if name in COLUMNS:
            while name in taken:
                name = f"meta.{name}"
        yield _fit(_inert(name))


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
    for cells in map(_object, record.objects) if record.objects else [[]]:
        yield _padded([*shared, *map(cell, cells)], len(COLUMNS)) + own


def _object(item: Object) -> list[str]:
    two = [cell for argument in item.arguments[:2] for cell in _argument(argument)]
    others = "; ".join(map(str, item.arguments[2:]))
    score = "" if item.score is None else str(item.score)
    attributes = "; ".join(map("=".join, item.attribute_pairs))
    return [item.kind, item.label, score, *_padded(two, 2 * len(_ARGUMENT)), others, attributes]


def _argument(argument: Argument) -> list[str]:
    starts, ends = ("; ".join(str(span[side]) for span in argument.spans) for side in (0, 1))
    return [argument.role, argument.type or "", argument.text or "", starts, ends]


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))


def _inert(text: str) -> str:
    """Escape `text` so that no spreadsheet takes it for a formula, even after dropping NULs or leading spaces."""
    text = text.replace("\0", " ")
    return f"'{text}" if _FORMULA.match(text) else text


def _fit(text: str) -> str:
    units = text.encode("utf-16-le")
    if len(units) <= 2 * _LONGEST_CELL:
        return text
    return units[: 2 * (_LONGEST_CELL - 1)].decode("utf-16-le", errors="ignore") + "…"
