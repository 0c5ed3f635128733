"""The confusion matrix of labels."""

from collections import Counter
from collections.abc import Iterable

from ..scoring.matching import Verdict, pair_up

Confusion = Counter[tuple[str | None, str | None]]
"""Counts by gold label and predicted label. None stands for no fact on that side."""


def confusion(records: Iterable[list[Verdict]]) -> Confusion:
    """Hits are on the diagonal. A miss and a false positive that differ only in their labels share a cell."""
    cells: Confusion = Counter()
    for verdicts in records:
        misses = [gold for gold, predicted in verdicts if gold and not predicted]
        false_positives = [predicted for gold, predicted in verdicts if predicted and not gold]
        for gold, predicted in (*filter(all, verdicts), *pair_up(misses, false_positives, repeats=True)):
            cells[gold.label if gold else None, predicted.label if predicted else None] += 1
    return cells
