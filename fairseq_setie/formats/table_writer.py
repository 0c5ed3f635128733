"""Writing `csv` and `tsv`: a flat table for spreadsheets, with a row for each object."""

import csv
import re
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import chain
from pathlib import Path

from ..records import Argument, Object, Record
from .faults import FaultCounter
from .writing import write_text

_ARGUMENT = "role", "type", "text", "start", "end"
COLUMNS = (
    *("id", "text", "kind", "label", "score"),
    *(f"arg{number}_{name}" for number in (1, 2) for name in _ARGUMENT),
    "other_arguments",
)

_BOM = "\ufeff"  # without it, Excel takes the file for the system's legacy encoding
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_LONGEST_CELL = 32_767  # UTF-16 units; Excel spills any more into the next row


def write_csv(records: Iterable[Record], path: Path | None) -> None:
    _write(records, path, ",")


def write_tsv(records: Iterable[Record], path: Path | None) -> None:
    _write(records, path, "\t")


def _write(records: Iterable[Record], path: Path | None, delimiter: str) -> None:
    cut = FaultCounter(f"cells cut short, since a spreadsheet's hold {_LONGEST_CELL:,} characters; jsonl keeps all")
    tables = (_table(_rows(record, cut), delimiter) for record in records)
    write_text(chain([_BOM + _table([COLUMNS], delimiter)], tables), path)
    cut.warn()


def _table(rows: Iterable[Iterable[str]], delimiter: str) -> str:
    table = StringIO()
    csv.writer(table, delimiter=delimiter).writerows(rows)
    return table.getvalue()


def _rows(record: Record, cut: FaultCounter) -> Iterator[list[str]]:
    def cell(text: str) -> str:
        whole = _inert(text)
        fitting = _fit(whole)
        cut.add(f"record {record.id}", fitting != whole)
        return fitting

    shared = [cell(record.id), cell(record.text)]
    for cells in map(_object, record.objects) if record.objects else [[]]:
        yield _padded([*shared, *map(cell, cells)], len(COLUMNS))


def _object(item: Object) -> list[str]:
    two = [cell for argument in item.arguments[:2] for cell in _argument(argument)]
    others = "; ".join(map(str, item.arguments[2:]))
    score = "" if item.score is None else str(item.score)
    return [item.kind, item.label, score, *_padded(two, 2 * len(_ARGUMENT)), others]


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
