"""Validation that also reports the recall of the candidates, which bounds the model's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import torch
from torch import Tensor

from ...decoding.calibration import Calibration
from ...records import Record
from ...scoring import Counts
from ...scoring.metric import Metric
from ...targets.spans import Spans
from ..batching import by_record
from ..validation import SetValidation, as_tensor
from .predict import searched


class SpanValidation(SetValidation):
    def tuning_sums(self, model: Any, gold: Sequence[Record], metric: Metric) -> Tensor:
        """The sums of set decoding, with the counts of the candidates as three more on the last axis."""
        target = cast(Spans, self.config.target)
        found = by_record(gold, self.config.windowing, lambda sources: searched(model, target, sources, self.decoding))
        sums = self.set_sums(gold, [[each.sets() for each in windows] for windows in found], metric)
        proposed = [
            replace(record, objects=tuple(item for each in windows for item in each.candidates()))
            for record, windows in zip(gold, found, strict=True)
        ]
        plain = replace(metric, rule=replace(metric.rule, attributes=frozenset()))
        return torch.cat([sums, as_tensor([plain.counts(gold, proposed)]).expand(*sums.shape[:-1], 3)], -1)

    def tuned(self, sums: Tensor) -> tuple[Calibration, dict[str, float]]:
        calibration, scores = super().tuned(sums[..., :-3])
        return calibration, scores | {"candidate_recall": Counts(*sums[0, 0, 0, -3:].long().tolist()).score.recall}
