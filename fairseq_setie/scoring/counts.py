"""Counts of hits, and the scores that follow from them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class Score(NamedTuple):
    """Percentages, from 0 to 100."""

    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, slots=True)
class Counts:
    """The counts behind precision, recall and F1. They add up with `+`, and `Counts()` is zero.

    Attributes:
        hits: The true positives: predictions that match a gold item.
        gold: The gold items, found or not.
        predicted: The predictions, right or not.
    """

    hits: int = 0
    gold: int = 0
    predicted: int = 0

    def __add__(self, other: Counts) -> Counts:
        return Counts(self.hits + other.hits, self.gold + other.gold, self.predicted + other.predicted)

    @property
    def precision(self) -> float:
        """The percentage of predictions that are right, or 0 if there are none."""
        return _ratio(100 * self.hits, self.predicted)

    @property
    def recall(self) -> float:
        """The percentage of gold items that were found, or 0 if there are none."""
        return _ratio(100 * self.hits, self.gold)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall, from 0 to 100."""
        return _ratio(200 * self.hits, self.gold + self.predicted)

    @property
    def score(self) -> Score:
        """Precision, recall and F1 as a named tuple."""
        return Score(self.precision, self.recall, self.f1)


def micro(labels: Iterable[Counts]) -> Score:
    """The score of the summed counts."""
    return sum(labels, Counts()).score


def macro(labels: Iterable[Counts]) -> Score:
    """The unweighted means of precision, recall and F1 over the labels that occur in gold or the predictions."""
    scores = [counts.score for counts in labels if counts.gold or counts.predicted]
    return Score(*(_ratio(sum(score[figure] for score in scores), len(scores)) for figure in range(3)))


AVERAGES = {"micro": micro, "macro": macro}


def _ratio(part: float, whole: int) -> float:
    return part / whole if whole else 0.0
