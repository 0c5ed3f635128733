"""Confidence intervals and significance tests, over records or over training runs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np
from numpy.typing import NDArray

from .counts import Counts, Score
from .results import CONFIDENCE, Comparison, Interval
from .totals import RecordCounts

Average = Callable[[Iterable[Counts]], Score]
Array = NDArray[np.float64]

_ROUNDING = 1e-9
"""Differences of F1 that are this close are ties."""


@dataclass(frozen=True)
class Resampler:
    """Draws `samples` resamplings of the records for each statistic, reproducibly from `seed`."""

    samples: int = 1000
    seed: int = 1

    def intervals(self, records: RecordCounts, average: Average) -> dict[str, Interval]:
        """The percentile bootstrap interval of precision, recall and F1."""
        (counts,) = _arrays(records)
        scores = [_score(_weighted(counts, draw), average) for draw in self._draws(len(records))]
        return dict(zip(Score._fields, map(_interval, zip(*scores, strict=True)), strict=True))

    def compare(self, records: RecordCounts, others: RecordCounts, average: Average) -> Comparison:
        """Two systems on the same records: a paired bootstrap interval, and a paired randomisation test."""

        def lead(one: Array, other: Array) -> float:
            return _score(one, average).f1 - _score(other, average).f1

        ours, theirs = _arrays(records, others)
        our_total, their_total, gaps = ours.sum(0), theirs.sum(0), theirs - ours
        observed = lead(our_total, their_total)
        redrawn = [lead(_weighted(ours, draw), _weighted(theirs, draw)) for draw in self._draws(len(records))]
        shifts = (_weighted(gaps, swapped) for swapped in self._swaps(len(records)))
        by_chance = (lead(our_total + shift, their_total - shift) for shift in shifts)
        as_large = sum(abs(difference) >= abs(observed) - _ROUNDING for difference in by_chance)
        p_value = (as_large + 1) / (self.samples + 1)  # the observed assignment is one of the possible ones
        return Comparison(_score(their_total, average).f1, observed, _interval(redrawn), p_value)

    def compare_runs(self, f1s: Sequence[float], others: Sequence[float]) -> Comparison:
        """The means of two groups of training runs, by the Behrens-Fisher test. Each group needs two runs or more."""
        random = self._random()

        def plausible_means(scores: Sequence[float]) -> Array:
            error = stdev(scores) / len(scores) ** 0.5
            return fmean(scores) + error * random.standard_t(len(scores) - 1, self.samples)

        observed, drawn = fmean(f1s) - fmean(others), plausible_means(f1s) - plausible_means(others)
        as_far = int((abs(drawn - observed) >= abs(observed) - _ROUNDING).sum())
        return Comparison(fmean(others), observed, _interval(drawn), (as_far + 1) / (self.samples + 1))

    def _random(self) -> np.random.Generator:
        """A fresh generator, so that no figure depends on which others were asked for."""
        return np.random.default_rng(self.seed % 2**64)  # numpy refuses negative seeds

    def _draws(self, size: int) -> Iterator[NDArray[np.int64]]:
        """For each sample, how often each record is drawn."""
        random = self._random()
        return (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(self.samples))

    def _swaps(self, size: int) -> Iterator[NDArray[np.int64]]:
        """For each sample, 1 for each record on which the systems exchange predictions."""
        random = self._random()
        return (random.integers(2, size=size) for _ in range(self.samples))


def _arrays(*systems: RecordCounts) -> Array:
    """Hits, gold and predicted, of shape (systems, records, labels, 3)."""
    labels = sorted({label for records in systems for record in records for label in record})
    columns = {label: column for column, label in enumerate(labels)}
    arrays = np.zeros((len(systems), len(systems[0]), len(labels), 3))
    for array, records in zip(arrays, systems, strict=True):
        for row, record in zip(array, records, strict=True):
            for label, counts in record.items():
                row[columns[label]] = counts.hits, counts.gold, counts.predicted
    return arrays


def _weighted(counts: Array, weights: NDArray[np.int64]) -> Array:
    """(records, labels, 3) summed to (labels, 3)."""
    return np.tensordot(weights, counts, axes=1)


def _score(labels: Array, average: Average) -> Score:
    return average(Counts(*counts) for counts in labels.astype(int).tolist())


def _interval(values: Iterable[float]) -> Interval:
    low, high = np.percentile(list(values), [50 - CONFIDENCE / 2, 50 + CONFIDENCE / 2])
    return float(low), float(high)
