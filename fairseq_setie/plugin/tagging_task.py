"""`--task tagging`."""

from dataclasses import astuple, replace
from typing import Any

import torch
from fairseq.tasks import register_task

from ..calibration import Calibration
from ..decoding import Decoding, predict
from ..decoding.tuning import fitted_line, moments
from ..errors import SetieError
from ..records import ENTITY, Record
from ..scoring import Counts, count, count_by_label
from ..scoring.counts import macro, micro
from .datasets import EvaluationDataset, TaggedDataset
from .defaults import Recipe
from .task import ExtractionConfig, ExtractionTask


@register_task("tagging", dataclass=ExtractionConfig)
class TaggingTask(ExtractionTask):
    recipe = Recipe(criteria=("crf_focal",), scheduler="fixed", patience=5)
    options = ExtractionConfig

    def source_dataset(self, split: str, typos: float = 0.0) -> TaggedDataset:
        return TaggedDataset(self.data.split(split), self.run.common.seed, typos)

    def new_model(self, cfg: Any) -> Any:
        if cfg._name != "crf_tagger":
            raise SetieError("--task tagging needs --arch crf_tagger")
        return super().new_model(cfg)

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        super().optimizer_step(optimizer, model, update_num)
        model.update_mean(update_num)

    def counts(self, model: Any, dataset: EvaluationDataset, gold: list[Record]) -> torch.Tensor:
        return _by_label(dataset, gold, predict(model.core, self.blueprint, gold, self.decoding()))

    def scores(self, counts: torch.Tensor) -> dict[str, float]:
        labels = [Counts(*row) for row in counts.long().tolist()]
        return micro(labels)._asdict() | {"macro_f1": macro(labels).f1}

    def tuning_sums(self, model: Any, dataset: EvaluationDataset, gold: list[Record]) -> torch.Tensor:
        """The five moments of the entities' marginals, and then the flattened counts."""
        uncalibrated = replace(self.blueprint, calibration=Calibration())
        predicted = predict(model.core, uncalibrated, gold, self.decoding())
        points = [
            (item.score, count(record.objects, [item], ENTITY, dataset.rule, record.text).hits > 0)
            for record, found in zip(gold, predicted, strict=True)
            for item in found.objects
            if item.score and item.score > Calibration.cutoff
        ]
        counts = _by_label(dataset, gold, predicted)
        return torch.cat([counts.new_tensor(moments(points)), counts.flatten()])

    def tuned(self, sums: torch.Tensor) -> tuple[Calibration, dict[str, float]]:
        slope, intercept = fitted_line(sums[:5])
        return Calibration(slope=slope, intercept=intercept), self.scores(sums[5:].view(-1, 3))

    def decoding(self, beam: int = Decoding.beam) -> Decoding:
        if self.run.generation.nbest > 1:
            raise SetieError("a tagger gives only the likeliest tags; leave out --nbest")
        return Decoding(beam, threshold=self.cfg.score_threshold)


def _by_label(dataset: EvaluationDataset, gold: list[Record], predicted: list[Record]) -> torch.Tensor:
    """[labels, 3] Hits, gold and predicted."""
    totals = dict.fromkeys(dataset.labels, Counts())
    for record, found in zip(gold, predicted, strict=True):
        for label, counts in count_by_label(record.objects, found.objects, ENTITY, dataset.rule, record.text).items():
            totals[label] += counts
    return torch.tensor([astuple(counts) for counts in totals.values()], dtype=torch.float64)
