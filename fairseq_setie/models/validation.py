"""Scoring a model in training, and tuning its calibration."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import torch
from torch import Tensor

from ..decoding.calibration import Calibration
from ..decoding.options import Decoding
from ..records import Record
from ..scoring.counts import Counts, micro
from ..scoring.metric import Metric
from .config import ModelConfig


@dataclass(frozen=True)
class Validation:
    """It works on sums that add up over batches and processes: a mean of the batches' scores is another number."""

    config: ModelConfig
    decoding: Decoding
    untuned: bool
    """Whether the user asked to keep the decoder's default settings."""

    def counts(self, model: Any, gold: Sequence[Record], metric: Metric) -> Tensor:
        """[rows, 3] Hits, gold and predicted, with the calibration as it is."""
        predicted = self.config.kind.predict(model, self.config, gold, self.decoding)
        return as_tensor([metric.counts(gold, predicted)])

    def scores(self, counts: Tensor) -> dict[str, float]:
        """Precision, recall and F1 of summed `counts`."""
        return micro(as_counts(counts))._asdict()

    def tuning_sums(self, model: Any, gold: Sequence[Record], metric: Metric) -> Tensor:
        """As `counts`, but with all that `tuned` needs."""
        return self.counts(model, gold, metric)

    def tuned(self, sums: Tensor) -> tuple[Calibration, dict[str, float]]:
        """The calibration that the sums favour, and the scores with it."""
        return self.config.calibration, self.scores(sums)


def as_tensor(counts: Iterable[Counts]) -> Tensor:
    return torch.tensor([astuple(each) for each in counts], dtype=torch.float64)


def as_counts(rows: Tensor) -> list[Counts]:
    return [Counts(*row) for row in rows.long().tolist()]
