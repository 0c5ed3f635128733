"""Facets: what a finding can be filtered by. They are also the parameters of the page's address."""

from collections.abc import Iterable, Iterator
from urllib.parse import urlencode

from ..records import Record
from ..scoring.measures import DISCONTINUOUS, concerns
from .confusion import Cell
from .findings import FALSE_POSITIVE, MISS, Finding, words_of
from .markup import Html, tag

Facet = tuple[str, str]
"""A name and a value, such as ("label", "NEG") or ("argument.aspect", "soup")."""

ATTRIBUTE = "attribute."
"""What the facet name of an attribute starts with."""
ERROR = "error"
"""The outcome that covers both misses and false positives."""
WRONG_ATTRIBUTE = "wrong-attribute"
"""The outcome of a miss and a false positive that differ only in attributes."""


def facets_of(finding: Finding, record: Record) -> Iterator[Facet]:
    yield "measure", finding.measure
    if concerns(DISCONTINUOUS, finding.fact.item):
        yield "measure", DISCONTINUOUS
    yield "label", finding.fact.label
    yield "outcome", finding.outcome
    yield from (attribute_facet(*pair) for pair in finding.attributes.items())
    if finding.outcome in (MISS, FALSE_POSITIVE):
        yield "outcome", ERROR
    if finding.wrong_attributes:
        yield "outcome", WRONG_ATTRIBUTE
    for name, cell in finding.attribute_cells.items():
        yield from cell_facets(cell, name)
    yield from cell_facets(finding.cell) if finding.cell else (facet for facet, _ in argument_facets(finding, record))


def attribute_facet(name: str, value: str) -> Facet:
    return ATTRIBUTE + name, value


def cell_facets(cell: Cell, attribute: str | None = None) -> list[Facet]:
    """The row and the column of `cell` in the matrix of labels, or in that of an attribute's values."""
    suffix = f".{attribute}" if attribute else ""
    return [(f"gold{suffix}", cell.gold), (f"predicted{suffix}", cell.predicted)]


def argument_facets(finding: Finding, record: Record) -> Iterator[tuple[Facet, str]]:
    """The facet of each argument, which ignores case and spacing, with its words. A trigger has its event's."""
    for argument in finding.arguments[1:] if finding.fact.position else finding.fact.item.arguments:
        words = " ".join(words_of(argument, record.text).split())
        yield (f"argument.{argument.role}", words.lower()), words


def query(facets: Iterable[Facet]) -> str:
    """Selects the findings that have all of `facets`, or any of those that share a name."""
    return urlencode(list(facets))


def link(*children: str, to: Iterable[Facet], **attributes: object) -> Html:
    return tag("a", *children, href=f"#{query(to)}", **attributes)
