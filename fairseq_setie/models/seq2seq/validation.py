"""Tuning set decoding on validation data."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ...decoding.calibration import Calibration
from ...decoding.tuning import tune, tuning_sums
from ...records import Record
from ...scoring.metric import Metric
from ..validation import Validation
from .predict import likely_sets


class SetValidation(Validation):
    def tuning_sums(self, model: Any, gold: Sequence[Record], metric: Metric) -> Tensor:
        pairs = zip(gold, likely_sets(model, self.config, gold, self.decoding), strict=True)
        return torch.stack([tuning_sums(*pair, metric.measure, metric.rule) for pair in pairs]).sum(0)

    def tuned(self, sums: Tensor) -> tuple[Calibration, dict[str, float]]:
        calibration, counts = tune(sums, self.untuned, self.config.vetoing and not self.untuned)
        return calibration, counts.score._asdict()
