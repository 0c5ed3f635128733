"""The scores of one measure: by label, by set size, and as a confusion matrix."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..scoring import Counts, Result, signature
from .confusion import confusion
from .markup import Html, tag

SET_SIZES = {0: "0", 1: "1", 2: "2", 3: "3", 4: "4", 5: "5–9", 10: "10–19", 20: "20+"}
"""The name of each group, by its least number of gold facts."""
MATRIX_LABELS = 25


def scores(result: Result, *, expanded: bool) -> Html:
    counts = result.counts
    figures = {"F1": counts.f1, "precision": counts.precision, "recall": counts.recall}
    if result.calibration_error is not None:
        figures["calibration error"] = result.calibration_error
    summary = (tag("span", tag("b", f"{figure:.2f}"), f" {name}") for name, figure in figures.items())
    panels = {
        "By label": _table("label", [*result.labels.items(), ("(micro)", counts)]),
        "F1 by set size": _table("gold facts", _by_set_size(result).items(), detailed=False),
        "Confusion matrix": _matrix(result),
    }
    return tag(
        "details",
        tag("summary", tag("h2", result.measure), *summary),
        tag("div", *(tag("section", tag("h3", title), table) for title, table in panels.items())),
        tag("code", signature(result.measure, result.rule)),
        open="" if expanded else None,
    )


def _by_set_size(result: Result) -> Mapping[str, Counts]:
    sizes = list(SET_SIZES)
    groups: defaultdict[int, Counts] = defaultdict(Counts)
    for verdicts in result.verdicts:
        counts = sum((verdict.counts for verdict in verdicts), Counts())
        groups[sizes[bisect_right(sizes, counts.gold) - 1]] += counts
    return {SET_SIZES[size]: groups[size] for size in sorted(groups)}


def _table(heading: str, rows: Iterable[tuple[str, Counts]], detailed: bool = True) -> Html:
    def row(name: str, counts: Counts) -> Html:
        shown = f"{counts.f1:.2f}" if counts.gold or counts.predicted else "–"  # F1 is undefined with nothing to count
        f1 = tag("td", shown, class_="bar", style=f"--share:{counts.f1:.0f}%")
        rates = [f"{counts.precision:.2f}", f"{counts.recall:.2f}"] if detailed else []
        cells = [*rates, *map(str, (counts.hits, counts.gold, counts.predicted))]
        return tag("tr", tag("th", name), f1, *(tag("td", cell) for cell in cells))

    columns = [heading, "F1", *(["P", "R"] if detailed else []), "hits", "gold", "predicted"]
    return tag("table", _head(columns), *(row(name, counts) for name, counts in rows))


def _matrix(result: Result) -> Html:
    cells = confusion(result.verdicts)
    by_frequency = sorted(result.labels, key=lambda label: -result.labels[label].gold - result.labels[label].predicted)
    labels = [*sorted(by_frequency[:MATRIX_LABELS]), None]

    def row(gold: str | None) -> Html:
        most = max(cells[gold, predicted] for predicted in labels)
        shaded = (_cell(cells[gold, predicted], most, right=gold == predicted) for predicted in labels)
        return tag("tr", tag("th", gold or "(none)"), *shaded)

    cut = len(by_frequency) > MATRIX_LABELS
    return tag(
        "table",
        tag("caption", f"The {MATRIX_LABELS} commonest of {len(by_frequency)} labels") if cut else "",
        _head(["gold ↓ predicted →", *(label or "(none)" for label in labels)]),
        *map(row, labels),
        class_="matrix",
    )


def _cell(count: int, most: int, *, right: bool) -> Html:
    if not count:
        return tag("td")
    return tag("td", str(count), class_="right" if right else "wrong", style=f"--share:{count / most:.2f}")


def _head(columns: Iterable[str]) -> Html:
    return tag("thead", tag("tr", *(tag("th", tag("span", column)) for column in columns)))
