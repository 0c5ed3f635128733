"""`csv` and `tsv`: a header, then a record in each row. One column is its text, and the others are its `meta`."""

import csv
import logging
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from ..errors import SetieError, located
from ..io.files import LONGEST_RECORD, read_lines
from ..records import Record
from .faults import FaultCounter
from .reading import checked, of_one_record
from .skipping import skippable
from .table_header import Header

logger = logging.getLogger(__name__)

_HEAD = 20  # lines in which the header is sought
_AFTER_LAST_QUOTE = re.compile(r'(?<=") +$')


def read_csv(path: Path, column: str | None = None) -> Iterator[Record]:
    return _read(path, ",;\t", column)


def read_tsv(path: Path, column: str | None = None) -> Iterator[Record]:
    return _read(path, "\t", column)


def _read(path: Path, delimiters: str, column: str | None) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), _HEAD * LONGEST_RECORD))  # rows have a limit of their own
    lines = read_lines(path)
    head = list(islice(lines, _HEAD))
    if not (header := Header.find([line for _, line in head], delimiters, column)):
        if filled := next((place for place, line in lines if line.strip()), None):
            raise SetieError(f"{filled}: the header must be within the first {_HEAD} lines")
        return
    with located(head[header.start][0]):
        text_index = header.text_index(column)
    if column is None and not header.is_usual:
        logger.warning(
            "%s: %r was taken for the header; if it is a text, add one", head[header.start][0], *header.names
        )
    if any(line.strip() for _, line in head[: header.start]):
        logger.warning("%s: this is the header; what stands above it was skipped", head[header.start][0])
    empty = FaultCounter("rows without a text, which are records all the same")
    id_indices = [index for index in header.matches("id") if index != text_index]
    for number, place, row in _rows(chain(head[header.end :], lines), header):
        with skippable():
            cells = _as_wide_as(header, row, place)
            id = cells[id_indices[0]].strip() if id_indices else ""
            text, meta = cells[text_index], header.fields(cells, but=text_index)
            empty.add(place, not text.strip())
            yield checked(Record(id or str(number), text, meta=meta or None), place)
    empty.warn()


def _rows(lines: Iterator[tuple[str, str]], header: Header) -> Iterator[tuple[int, str, list[str]]]:
    """Yield (number, `file:line`, cells) for each row that is not blank. A quoted cell may span several lines.

    The numbers count blank rows too, as a spreadsheet does.
    """
    for number, (place, line) in enumerate(lines, 1):
        if not line.strip(f" \t\n{header.delimiter}"):
            continue
        rest = (_AFTER_LAST_QUOTE.sub("", part) for _, part in of_one_record(chain([(place, line)], lines)))
        reader = csv.reader(rest, delimiter=header.delimiter, skipinitialspace=header.spaced, strict=True)
        try:
            cells = next(reader)
        except csv.Error as error:
            fault = SetieError(
                f"{place}: cannot read this row ({error}); "
                'a cell that starts with " must end with one, and double any " inside it'
            )
            if reader.line_num > 1:  # it may have swallowed other rows, so it cannot be skipped
                raise fault from None
            if header.delimiter in ",;":
                with skippable():
                    raise fault from None
                continue
            cells = line.removesuffix("\n").split(header.delimiter)  # many programs never quote between tabs
        yield number, place, cells


def _as_wide_as(header: Header, cells: list[str], place: str) -> list[str]:
    width = len(header.cells)
    if "".join(cells[width:]).strip():
        raise SetieError(
            f"{place}: this row has {len(cells)} cells, and the header {width}; "
            f'put "quotes" around a cell that holds {header.delimiter!r}'
        )
    return cells[:width] + [""] * (width - len(cells))
