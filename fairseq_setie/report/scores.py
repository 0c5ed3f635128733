"""The scores of one measure: by label, by set size, and as a confusion matrix."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ..records import Record
from ..scoring import Counts, Result, signature
from .facets import attribute_facet, link
from .findings import by_attribute
from .markup import Html, tag
from .matrix import matrix
from .tables import bar, panel, table

SET_SIZES = {0: "0", 1: "1", 2: "2", 3: "3", 4: "4", 5: "5–9", 10: "10–19", 20: "20+"}
"""The name of each group, by its least number of gold facts."""


def scores(result: Result, records: Sequence[Record], *, expanded: bool) -> Iterator[Html]:
    """A panel for `result`, and a folded one for each attribute that it compares."""
    tables = {
        "By label": _by_label(result),
        "F1 by set size": _table("gold facts", _by_set_size(result), detailed=False),
        "Confusion matrix": matrix(result, records),
    }
    yield _panel(result.measure, result, tables, expanded)
    for name, part in by_attribute(result).items():
        tables = {"By value": _by_label(part), "Confusion matrix": matrix(part, records)}
        yield _panel(f"{result.measure} by {name}", part, tables, expanded=False)


def _panel(title: str, result: Result, tables: Mapping[str, Html], expanded: bool) -> Html:
    counts, plain = result.counts, result.parts.get("without attributes")
    figures = {
        "F1": counts.f1,
        "precision": counts.precision,
        "recall": counts.recall,
        "calibration error": result.calibration_error,
        "F1 without attributes": plain.counts.f1 if plain else None,
    }
    shown = {name: f"{figure:.2f}" for name, figure in figures.items() if figure is not None}
    return panel(title, shown, tables, tag("code", signature(result.measure, result.rule)), expanded=expanded)


def _by_label(result: Result) -> Html:
    attribute = result.rule.by_attribute

    def linked(label: str) -> str:
        facet = attribute_facet(attribute, label) if attribute else ("label", label)
        return link(label, to=[("measure", result.measure), facet])

    rows = {linked(label): counts for label, counts in result.labels.items()}
    return _table(attribute or "label", rows, total=_row("(micro)", result.counts))


def _by_set_size(result: Result) -> Mapping[str, Counts]:
    sizes = list(SET_SIZES)
    groups: defaultdict[int, Counts] = defaultdict(Counts)
    for verdicts in result.verdicts:
        counts = sum((verdict.counts for verdict in verdicts), Counts())
        groups[sizes[bisect_right(sizes, counts.gold) - 1]] += counts
    return {SET_SIZES[size]: groups[size] for size in sorted(groups)}


def _table(heading: str, rows: Mapping[str, Counts], detailed: bool = True, total: str = "") -> Html:
    columns = [heading, "F1", *(["P", "R"] if detailed else []), "hits", "gold", "predicted"]
    return table(columns, (_row(name, counts, detailed) for name, counts in rows.items()), total)


def _row(name: str, counts: Counts, detailed: bool = True) -> Html:
    f1 = f"{counts.f1:.2f}" if counts.gold or counts.predicted else "–"  # F1 is undefined with nothing to count
    rates = [f"{counts.precision:.2f}", f"{counts.recall:.2f}"] if detailed else []
    cells = [*rates, *map(str, (counts.hits, counts.gold, counts.predicted))]
    return tag("tr", tag("th", name), bar(f1, counts.f1 / 100), *(tag("td", cell) for cell in cells))
