"""The choices of the page's filters, and the index that its script filters by."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ..records import Record
from .facets import Facet, attribute_facet, facets_of, query
from .findings import LISTED, Finding
from .markup import Html, tag


class Index:
    """Numbers the facets of a page, so that each is spelt out once."""

    def __init__(self) -> None:
        self._numbers: dict[Facet, int] = {}

    def add(self, record: Record, findings: Iterable[Finding]) -> str:
        """JSON with a row for each finding: its score, and then the numbers of its facets."""
        return _json([[_finite(each.score), *map(self._number, facets_of(each, record))] for each in findings])

    def facets(self) -> str:
        """JSON with the facets of all that was added, in the order of their numbers."""
        return _json(list(self._numbers))

    def _number(self, facet: Facet) -> int:
        return self._numbers.setdefault(facet, len(self._numbers))


def label_options(findings: Sequence[Finding]) -> Iterator[Html]:
    for measure in LISTED:
        if counts := Counter(finding.fact.label for finding in findings if finding.measure == measure):
            scope = "measure", measure
            options = (_option(label, counts[label], scope, ("label", label)) for label in sorted(counts))
            yield tag("optgroup", tag("option", f"every {measure}", value=query([scope])), *options, label=measure)


def attribute_options(findings: Iterable[Finding]) -> Iterator[Html]:
    counts = Counter(pair for finding in findings for pair in finding.attributes.items())
    for name, group in groupby(sorted(counts), key=lambda pair: pair[0]):
        options = (_option(value, counts[name, value], attribute_facet(name, value)) for _, value in group)
        yield tag("optgroup", *options, label=name)


def _option(name: str, count: int, *facets: Facet) -> Html:
    return tag("option", f"{name} ({count:,})", value=query(facets))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _finite(score: float | None) -> float | None:
    """`score`, or None for NaN and infinity, which JSON lacks."""
    return score if score is not None and math.isfinite(score) else None
