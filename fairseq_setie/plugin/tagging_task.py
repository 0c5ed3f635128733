"""`--task tagging`."""

from dataclasses import astuple
from typing import Any

import torch
from fairseq.tasks import register_task

from ..calibration import Calibration
from ..decoding import Decoding, predict
from ..errors import SetieError
from ..records import ENTITY, Record
from ..scoring import Counts, count_by_label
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
        """[labels, 3] Hits, gold and predicted."""
        totals = dict.fromkeys(dataset.labels, Counts())
        for record, found in zip(gold, predict(model.core, self.blueprint, gold, self.decoding()), strict=True):
            for label, counts in count_by_label(
                record.objects, found.objects, ENTITY, dataset.rule, record.text
            ).items():
                totals[label] += counts
        return torch.tensor([astuple(counts) for counts in totals.values()], dtype=torch.float64)

    def scores(self, counts: torch.Tensor) -> dict[str, float]:
        labels = [Counts(*row) for row in counts.long().tolist()]
        return micro(labels)._asdict() | {"macro_f1": macro(labels).f1}

    tuning_sums = counts

    def tuned(self, sums: torch.Tensor) -> tuple[Calibration, dict[str, float]]:
        return Calibration(), self.scores(sums)

    def decoding(self, beam: int = Decoding.beam) -> Decoding:
        if self.run.generation.nbest > 1:
            raise SetieError("a tagger gives only the likeliest tags; leave out --nbest")
        return Decoding(beam, threshold=self.cfg.score_threshold)
