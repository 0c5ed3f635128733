"""Where a model came from, and how well it did. Only its card reads this."""

from dataclasses import dataclass, field

from ..scoring import signature
from ..scoring.counts import Score
from ..scoring.metric import Metric


@dataclass(frozen=True)
class SplitScore:
    split: str
    records: int
    precision: float
    recall: float
    f1: float
    signature: str

    @classmethod
    def of(cls, split: str, records: int, score: Score, metric: Metric) -> SplitScore:
        return cls(split, records, *score, signature(metric.measure, metric.rule))


@dataclass(frozen=True)
class Provenance:
    """A value that is not known is None."""

    backbone: str | None = None
    """Its name on the hub. That of a local folder would be a path, and is not kept."""
    records: int | None = None
    """The size of the training split, without made-up negatives."""
    version: str | None = None
    """That of the fairseq-setie that trained it."""
    scores: list[SplitScore] = field(default_factory=list)
