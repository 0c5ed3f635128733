"""Scoring a model in training, and tuning its calibration."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, cast

import torch
from torch import Tensor

from ..decoding.calibration import Calibration
from ..decoding.marginals import Sets
from ..decoding.options import Decoding
from ..decoding.tuning import tune, tuning_sums
from ..records import Record
from ..scoring.counts import Counts, micro
from ..scoring.metric import Metric
from .config import ModelConfig
from .generative import GenerativeKind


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


class SetValidation(Validation):
    """It tunes set decoding, for a `GenerativeKind`."""

    def tuning_sums(self, model: Any, gold: Sequence[Record], metric: Metric) -> Tensor:
        kind = cast(GenerativeKind, self.config.kind)
        return self.set_sums(gold, kind.likely_sets(model, self.config, gold, self.decoding), metric)

    def set_sums(self, gold: Sequence[Record], found: Sequence[Sequence[Sets]], metric: Metric) -> Tensor:
        """`tuning_sums`, from the sets that were `found` in each window of each record."""
        schema = self.config.schema if self.decoding.constrained else replace(self.config.schema, forbid=[])
        settings = metric.measure, metric.rule, schema
        pairs = zip(gold, found, strict=True)
        return torch.stack([tuning_sums(record, windows, *settings) for record, windows in pairs]).sum(0)

    def tuned(self, sums: Tensor) -> tuple[Calibration, dict[str, float]]:
        calibration, counts = tune(sums, self.untuned, self.config.vetoing and not self.untuned)
        return calibration, counts.score._asdict()


def as_tensor(counts: Iterable[Counts]) -> Tensor:
    return torch.tensor([astuple(each) for each in counts], dtype=torch.float64)


def as_counts(rows: Tensor) -> list[Counts]:
    return [Counts(*row) for row in rows.long().tolist()]
