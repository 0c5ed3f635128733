"""What scoring a file yields, and its form in JSON."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from .counts import Counts, Score
from .matching import Verdict
from .rule import Rule
from .signature import signature

CONFIDENCE = 95
"""The coverage of every interval, in percent."""

Interval = tuple[float, float]


@dataclass(frozen=True)
class Comparison:
    """A paired test of the predictions against another system's."""

    other_f1: float
    difference: float
    """The F1 of the predictions minus `other_f1`."""
    interval: Interval
    p_value: float

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"{self.other_f1:.2f}: {self.difference:+.2f} "
            f"({CONFIDENCE}% interval {low:+.2f} to {high:+.2f}), p = {self.p_value:.3g}"
        )


@dataclass(frozen=True)
class Overall:
    """An average over labels, with the statistics that were asked for."""

    score: Score
    intervals: dict[str, Interval] | None = None
    comparison: Comparison | None = None

    def to_dict(self) -> dict[str, Any]:
        statistics = {"intervals": self.intervals, "comparison": self.comparison and asdict(self.comparison)}
        return self.score._asdict() | {name: value for name, value in statistics.items() if value}


@dataclass(frozen=True)
class Result:
    """The scores of one measure over all records, as `evaluate` returns them.

    Attributes:
        measure: What was counted, such as "relation".
        rule: The rule that decided which predictions were right.
        labels: The counts of each label, sorted by label.
        averages: "micro" and, if it was asked for, "macro". Each has a `score`, and `intervals` and a `comparison` if
            there was a resampler.
        verdicts: For each record, its hits, misses and false positives.
        calibration_error: The expected calibration error of the predictions' scores, in percentage points. None if they
            have no scores from 0 to 1, and for the measures "argument" and "discontinuous".
        parts: Where they apply, the same measure on the "clean" and the "noisy" records, with "coarse" classes,
            "without attributes", and "by NAME": with that attribute's values in place of the labels.
    """

    measure: str
    rule: Rule
    labels: dict[str, Counts]
    averages: dict[str, Overall]
    verdicts: list[list[Verdict]] = field(default_factory=list, repr=False)
    calibration_error: float | None = None
    parts: dict[str, Result] = field(default_factory=dict)

    @property
    def counts(self) -> Counts:
        """The counts summed over all labels, which give the micro average."""
        return sum(self.labels.values(), Counts())

    def with_parts(self) -> Iterator[Result]:
        """Yield this result, and then its parts and their parts."""
        yield self
        for part in self.parts.values():
            yield from part.with_parts()

    def to_dict(self) -> dict[str, Any]:
        """Return the form that `setie score --json` prints for one measure.

        The micro average is at the top level. The macro average, the labels and each part are under their names.
        """
        averages = {
            name: overall.to_dict() | {"signature": signature(self.measure, self.rule, name)}
            for name, overall in self.averages.items()
        }
        labels = {label: counts.score._asdict() | asdict(counts) for label, counts in self.labels.items()}
        calibration = {} if self.calibration_error is None else {"calibration_error": self.calibration_error}
        counts = asdict(self.counts) | {"records": len(self.verdicts)}
        parts = {name: part.to_dict() for name, part in self.parts.items()}
        return averages.pop("micro") | counts | calibration | averages | {"labels": labels} | parts
