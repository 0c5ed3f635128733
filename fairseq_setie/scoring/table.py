"""Results as plain text."""

from collections.abc import Iterator, Sequence

from .counts import Counts, Score
from .results import CONFIDENCE, Overall, Result
from .signature import signature, summary

_COLUMNS = ("P", "R", "F1", "hits", "gold", "predicted")


def table(results: Sequence[Result]) -> str:
    """A table for each result and part, then summary lines. The last line is the first result's micro average."""
    first, *parts = results[0].with_parts()
    results = [part for result in results for part in result.with_parts()]
    width = max(len(name) for result in results for name in (*result.labels, "(micro)"))
    blocks = ["\n".join(_block(result, width)) for result in results]
    summaries = [
        summary(result.averages[name].score, result.measure, result.rule, name)
        for result in (*parts, first)
        for name in reversed(result.averages)
    ]
    return "\n\n".join([*blocks, "\n".join(summaries)])


def _block(result: Result, width: int) -> Iterator[str]:
    def row(name: str, cells: Sequence[str]) -> str:
        return f"  {name:<{width}}" + "".join(f"{cell:>10}" for cell in cells)

    yield signature(result.measure, result.rule, ",".join(result.averages))
    yield row("", _COLUMNS)
    for label, counts in result.labels.items():
        yield row(label, _cells(counts.score, counts))
    for name, overall in result.averages.items():
        yield row(f"({name})", _cells(overall.score, result.counts if name == "micro" else None))
    for name, overall in result.averages.items():
        yield from (f"  {name} {line}" for line in _statistics(overall))
    if result.calibration_error is not None:
        yield f"  calibration error {result.calibration_error:.2f}"


def _cells(score: Score, counts: Counts | None) -> list[str]:
    numbers = (counts.hits, counts.gold, counts.predicted) if counts else ()
    return [*(f"{figure:.2f}" for figure in score), *map(str, numbers)]


def _statistics(overall: Overall) -> Iterator[str]:
    if overall.intervals:
        ranges = (f"{name} {low:.2f} to {high:.2f}" for name, (low, high) in overall.intervals.items())
        yield f"{CONFIDENCE}% intervals: {', '.join(ranges)}"
    if overall.comparison:
        yield f"F1 against the other file's {overall.comparison}"
