"""The header of a table: where it is, what separates its cells, and which column holds the text."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..text.words import split_words

NO_DELIMITER = "\x1f"
"""The delimiter for a table of one column, whose cells may hold an unquoted comma or semicolon."""

_USUAL_NAME = re.compile(
    r"(?:\w+[ _-]){0,2}(?:text|review|comment|sentence|feedback|response|message|content|body|description)s?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    cells: list[str]
    delimiter: str
    start: int
    end: int
    """The lines that it takes up, counted from 0, with an exclusive end."""

    @classmethod
    def find(cls, lines: Sequence[str], delimiters: str, column: str | None) -> Header | None:
        """The first row that names `column`, or else the first of all, split by the delimiter giving most cells."""
        rows = [row for delimiter in delimiters for row in cls._candidates(lines, delimiter)]
        naming = [row for row in rows if column is not None and row.matches(column)]
        return min(naming or rows, key=lambda row: (row.start, -len(row.cells)), default=None)

    @classmethod
    def _candidates(cls, lines: Sequence[str], delimiter: str) -> Iterator[Header]:
        rows, start = csv.reader(lines, delimiter=delimiter), 0
        for cells in rows:
            if lines[start].strip(' \n",;\t') and not lines[start].startswith("sep="):  # Excel's hint is no row
                yield cls(cells, delimiter if len(cells) > 1 else NO_DELIMITER, start, rows.line_num)
            start = rows.line_num

    @cached_property
    def names(self) -> list[str]:
        return [cell.strip(' \xa0"') if self.spaced else cell.strip() for cell in self.cells]

    @cached_property
    def spaced(self) -> bool:
        """Whether a space follows each delimiter, as people type it."""
        return len(self.cells) > 1 and all(cell.startswith(" ") for cell in self.cells[1:])

    def matches(self, name: str) -> list[int]:
        """The indices of the columns called `name`. Case is ignored only if there is no exact match."""
        names = list(enumerate(self.names))
        exact = [index for index, other in names if other == name.strip()]
        return exact or [index for index, other in names if other.casefold() == name.strip().casefold()]

    @property
    def is_usual(self) -> bool:
        """Whether the first column has a name that columns of text often have, such as `Review text`."""
        return bool(_USUAL_NAME.fullmatch(self.names[0]))

    def text_index(self, column: str | None) -> int:
        matches = list(range(len(self.cells))) if column is None else self.matches(column)
        if len(matches) == 1:
            if column is None and not self.is_usual and len(split_words(self.names[0].replace("_", ""))) > 1:
                raise ValueError(
                    f"is {self.names[0]!r:.60} the header? If so, give it as --column; "
                    "if it is a text, put a line such as `text` above it, or pass --format text"
                )
            return matches[0]
        if column is not None and matches:
            raise ValueError(f"several columns are named {column!r}; rename all but one")
        fault = "there are several columns" if column is None else f"there is no column {column!r}"
        names = ", ".join(repr(name) for name in self.names if name)
        raise ValueError(
            f"{fault}; give --column the one that holds the text: {names}; if this row is no header, add one"
        )

    def fields(self, cells: list[str], but: int) -> dict[str, str]:
        """A row's cells by column name, without column `but`. A missing or repeated name gets its column's number."""
        fields: dict[str, str] = {}
        for index, (name, cell) in enumerate(zip(self.names, cells, strict=True)):
            if index != but and (name or cell):
                fields[name if name and name not in fields else f"{name or 'column'} ({index + 1})"] = cell
        return fields
