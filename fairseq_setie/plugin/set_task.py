"""`--task set_extraction`."""

from dataclasses import astuple, dataclass
from typing import Any

import torch
from fairseq.tasks import register_task

from ..calibration import Calibration
from ..decoding import Decoding, predict
from ..decoding.predict import likely_sets
from ..decoding.tuning import tally, tune
from ..records import Record
from ..sampling import Sampling
from ..scoring import Counts
from .datasets import EvaluationDataset, TrainingDataset
from .defaults import Recipe
from .options import option
from .stock import StockModel, options_of
from .task import ExtractionConfig, ExtractionTask


@dataclass
class SetExtractionConfig(ExtractionConfig):
    valid_beam: int = option(Decoding.beam, "the beam of validation")
    untuned: bool = option(False, "do not tune the temperature and the cutoff on validation")
    best_sequence: bool = option(False, "in generation, keep the objects of the likeliest sequence instead")
    unconstrained: bool = option(False, "decode without the target's grammar")


@register_task("set_extraction", dataclass=SetExtractionConfig)
class SetExtractionTask(ExtractionTask):
    recipe = Recipe(criteria=("set_loss", "seq2set"), scheduler="polynomial_decay")
    options = SetExtractionConfig

    def source_dataset(self, split: str, typos: float = 0.0) -> TrainingDataset:
        sampling = self.data.sampling if self.data.sampling.changes_each_epoch or typos else None
        if str(getattr(self.run.criterion, "loss", "")) == "seq2seq":
            sampling = Sampling(count=1)
        return TrainingDataset(self.data.split(split), self.run.common.seed, typos, sampling)

    def new_model(self, cfg: Any) -> Any:
        if cfg._name in ("setie", "crf_tagger"):
            return super().new_model(cfg)
        self.stock = options_of(cfg)
        return StockModel(cfg, self.blueprint)

    def decoding(self, beam: int) -> Decoding:
        cfg = self.cfg
        return Decoding(
            beam, threshold=cfg.score_threshold, best_sequence=cfg.best_sequence, constrained=not cfg.unconstrained
        )

    def counts(self, model: Any, dataset: EvaluationDataset, gold: list[Record]) -> torch.Tensor:
        """[3] Hits, gold and predicted."""
        predicted = predict(model, self.blueprint, gold, self.decoding(self.cfg.valid_beam))
        return torch.tensor(astuple(dataset.counts(gold, predicted)), dtype=torch.float64)

    def scores(self, counts: torch.Tensor) -> dict[str, float]:
        return Counts(*counts.long().tolist()).score._asdict()

    def tuning_sums(self, model: Any, dataset: EvaluationDataset, gold: list[Record]) -> torch.Tensor:
        found = likely_sets(model, self.blueprint, gold, self.decoding(self.cfg.valid_beam))
        pairs = zip(gold, found, strict=True)
        return torch.stack([tally(*pair, dataset.measure, dataset.rule) for pair in pairs]).sum(0)

    def tuned(self, sums: torch.Tensor) -> tuple[Calibration, dict[str, float]]:
        calibration, counts = tune(sums, self.cfg.untuned, self.blueprint.vetoing and not self.cfg.untuned)
        return calibration, counts.score._asdict()
