"""The confusion matrix. Every label has a row, every row adds up to its gold count, and every cell is a link."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..records import Record
from ..scoring import Result
from .confusion import Cell, confusion
from .facets import ERROR, cell_facets, link
from .findings import HIT
from .markup import Html, tag
from .tables import table

COLUMNS = 25
"""The most labels that have a column of their own."""


class _Pooled(NamedTuple):
    """A column that is no label."""

    name: str


_SAME, _OTHER, _WRONG_ATTRIBUTE, _NONE = map(_Pooled, ["(same)", "(other)", "(wrong attribute)", "(none)"])
_Column = str | _Pooled


def matrix(result: Result, records: Sequence[Record]) -> Html:
    ranked = sorted(result.labels, key=lambda label: -result.labels[label].gold - result.labels[label].predicted)
    common, rare = sorted(ranked[:COLUMNS]), sorted(ranked[COLUMNS:])
    columns: list[_Column] = [*common]
    columns += [_SAME, _OTHER] if rare else []
    columns += [_WRONG_ATTRIBUTE, _NONE] if result.rule.attributes_of(result.measure) else [_NONE]
    rows: defaultdict[str, defaultdict[_Column, Counter[Cell]]] = defaultdict(lambda: defaultdict(Counter))
    for cell, count in confusion(result, records).items():
        rows[cell.gold][_column(cell, common)][cell] = count

    def row(gold: str) -> Html:
        most = max((cells.total() for cells in rows[gold].values()), default=0)
        shaded = [_shaded(rows[gold][column], most, result) for column in columns]
        return tag("tr", tag("th", gold or _NONE.name), *shaded)

    names = (column if isinstance(column, str) else column.name for column in columns)
    return table(["gold ↓ predicted →", *names], map(row, [*common, *rare]), row(""), class_="matrix")


def _column(cell: Cell, common: Collection[str]) -> _Column:
    if not cell.predicted:
        return _NONE
    if cell.wrong_attribute:
        return _WRONG_ATTRIBUTE
    if cell.predicted in common:
        return cell.predicted
    return _SAME if cell.hit else _OTHER


def _shaded(cells: Counter[Cell], most: int, result: Result) -> Html:
    if not cells:
        return tag("td")
    first, attribute = min(cells), result.rule.by_attribute
    facets = [("measure", result.measure)]
    if not attribute:  # an attribute can be right in an object that is wrong
        facets.append(("outcome", HIT if first.hit else ERROR))
    facets += dict.fromkeys(facet for cell in sorted(cells) for facet in cell_facets(cell, attribute))
    predicted = _WRONG_ATTRIBUTE.name if first.wrong_attribute else ", ".join(cell.predicted for cell in sorted(cells))
    count = link(str(cells.total()), to=facets, title=f"{first.gold or _NONE.name} → {predicted or _NONE.name}")
    return tag("td", count, class_="right" if first.hit else "wrong", style=f"--share:{cells.total() / most:.2f}")
