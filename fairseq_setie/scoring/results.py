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
    """The predictions against another system's."""

    other_f1: float
    difference: float
    """Our F1 less theirs."""
    interval: Interval
    p_value: float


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
    """One measure over a whole file. `averages` holds `micro`, and `macro` if it was asked for."""

    measure: str
    rule: Rule
    labels: dict[str, Counts]
    averages: dict[str, Overall]
    verdicts: list[list[Verdict]] = field(default_factory=list, repr=False)
    """Those of each record."""
    calibration_error: float | None = None
    parts: dict[str, "Result"] = field(default_factory=dict)
    """The same measure on the `clean` and the `noisy` records, and with `coarse` classes, where there are any."""

    @property
    def counts(self) -> Counts:
        return sum(self.labels.values(), Counts())

    def with_parts(self) -> Iterator["Result"]:
        """This result, then its parts and theirs."""
        yield self
        for part in self.parts.values():
            yield from part.with_parts()

    def to_dict(self) -> dict[str, Any]:
        """The micro average at the top level, and any other, and each part, under its name."""
        averages = {
            name: overall.to_dict() | {"signature": signature(self.measure, self.rule, name)}
            for name, overall in self.averages.items()
        }
        labels = {label: counts.score._asdict() | asdict(counts) for label, counts in self.labels.items()}
        calibration = {} if self.calibration_error is None else {"calibration_error": self.calibration_error}
        counts = asdict(self.counts) | {"records": len(self.verdicts)}
        parts = {name: part.to_dict() for name, part in self.parts.items()}
        return averages.pop("micro") | counts | calibration | averages | {"labels": labels} | parts
