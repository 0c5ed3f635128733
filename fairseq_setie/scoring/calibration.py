"""How well the `score` of a prediction matches its chance of being right."""

from collections.abc import Iterable

from ..records import ENTITY, RELATION, TRIGGER
from .matching import Verdict

BINS = 10
CALIBRATED = (RELATION, TRIGGER, ENTITY)
"""The measures with one fact for each object of their kind, and so with a score for each fact."""


def calibration_error(verdicts: Iterable[Verdict]) -> float | None:
    """The expected calibration error in points, or None if there are no scores or they are not probabilities."""
    gaps, scored = [0.0] * BINS, 0
    for gold, predicted in verdicts:
        if predicted is None or (score := predicted.item.score) is None:
            continue
        if not 0 <= score <= 1:
            return None
        gaps[min(int(score * BINS), BINS - 1)] += score - (gold is not None)
        scored += 1
    return 100 * sum(map(abs, gaps)) / scored if scored else None
