"""Scoring a tagger by label, and fitting the line from its marginals to its scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ...decoding.calibration import Calibration
from ...decoding.tuning import fitted_line, moments
from ...records import ENTITY, Record
from ...scoring import Counts, count, count_by_label
from ...scoring.counts import macro
from ...scoring.metric import Metric
from ..validation import Validation, as_counts, as_tensor
from .predict import predict


class TaggerValidation(Validation):
    def counts(self, model: Any, gold: Sequence[Record], metric: Metric) -> Tensor:
        return _by_label(gold, predict(model, self.config, gold, self.decoding), metric)

    def scores(self, counts: Tensor) -> dict[str, float]:
        return super().scores(counts) | {"macro_f1": macro(as_counts(counts)).f1}

    def tuning_sums(self, model: Any, gold: Sequence[Record], metric: Metric) -> Tensor:
        """The five moments of the entities' marginals, and then the flattened counts."""
        predicted = predict(model, replace(self.config, calibration=Calibration()), gold, self.decoding)
        points = [
            (item.score, count(record.objects, [item], ENTITY, metric.rule, record.text).hits > 0)
            for record, found in zip(gold, predicted, strict=True)
            for item in found.objects
            if item.score and item.score > Calibration.cutoff
        ]
        counts = _by_label(gold, predicted, metric)
        return torch.cat([counts.new_tensor(moments(points)), counts.flatten()])

    def tuned(self, sums: Tensor) -> tuple[Calibration, dict[str, float]]:
        slope, intercept = fitted_line(sums[:5])
        return Calibration(slope=slope, intercept=intercept), self.scores(sums[5:].view(-1, 3))


def _by_label(gold: Sequence[Record], predicted: Sequence[Record], metric: Metric) -> Tensor:
    totals = dict.fromkeys(metric.labels, Counts())
    for record, found in zip(gold, predicted, strict=True):
        for label, counts in count_by_label(record.objects, found.objects, ENTITY, metric.rule, record.text).items():
            totals[label] += counts
    return as_tensor(totals.values())
