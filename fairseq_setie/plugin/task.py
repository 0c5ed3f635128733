"""`--task set_extraction`."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Optional

import torch
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.logging import metrics
from fairseq.tasks import FairseqTask, register_task
from omegaconf import MISSING

from .. import storage
from ..calibration import Calibration
from ..decoding import Decoding
from ..decoding.predict import likely_sets
from ..decoding.tuning import tally, tune
from ..errors import SetieError
from ..modeling.kernels import gains_from_bf16
from ..sampling import Sampling
from ..scoring import Counts
from . import checks, defaults
from .binarized import Prepared
from .criteria import Output, SourceCriterion
from .datasets import EvaluationDataset, TrainingDataset, TypedDataset
from .dictionary import Vocabulary
from .generator import SetGenerator
from .model import SetieModel
from .stock import StockModel, options_of


def _option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass
class SetExtractionConfig(FairseqDataclass):
    data: str = _option(MISSING, "a folder that `setie prepare` wrote")
    precision: ChoiceEnum(["auto", "bf16", "fp32"]) = _option(  # type: ignore[valid-type]
        "auto", "of training; auto is bf16 where the hardware gains from it. Losses and decoding are in fp32"
    )
    valid_beam: int = _option(Decoding.beam, "the beam of validation")
    untuned: bool = _option(False, "do not tune the temperature and the cutoff on validation")
    score_threshold: Optional[float] = _option(None, "in generation, keep the objects whose score is above this")
    best_sequence: bool = _option(False, "in generation, keep the objects of the likeliest sequence instead")
    unconstrained: bool = _option(False, "decode without the target's grammar")
    records: Optional[str] = _option(None, "fairseq-generate also writes its predictions to this file")


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except SetieError as error:
        raise SystemExit(str(error)) from None


@register_task("set_extraction", dataclass=SetExtractionConfig)
class SetExtractionTask(FairseqTask):
    @classmethod
    def add_args(cls, parser: argparse.ArgumentParser) -> None:
        super().add_args(parser)
        defaults.add_defaults(parser)

    @_without_traceback()
    def __init__(self, cfg: SetExtractionConfig, **_: Any) -> None:
        super().__init__(cfg)
        self.run = cfg._get_root()
        """The whole command's options, of which fairseq hands a task only its own."""
        checks.flags(self.run)
        self.data = Prepared(Path(cfg.data))
        self.blueprint = self.data.blueprint
        self.stock: dict[str, Any] | None = None

    def state_dict(self) -> dict[str, Any]:
        return {storage.BLUEPRINT: self.blueprint.to_dict(), "stock": self.stock}

    @_without_traceback()
    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Generation follows the checkpoint's blueprint, and takes only the gold records from the data."""
        self.blueprint = storage.blueprint_in(state_dict, self.run.common_eval.path)
        checks.same_labels(self.blueprint.schema, self.data.blueprint.schema, self.cfg.data)

    @cached_property
    def target_dictionary(self) -> Vocabulary:
        return Vocabulary(self.data.blueprint)

    source_dictionary = property(lambda self: self.target_dictionary)

    def has_sharded_data(self, split: str) -> bool:
        return False

    @_without_traceback()
    def load_dataset(self, split: str, combine: bool = False, task_cfg: Any = None, **options: Any) -> None:
        """The trainer passes `data_selector` for its training split, and `fairseq-generate` passes `task_cfg`."""
        if "data_selector" in options:
            self.datasets[split] = self._sources(split)
        else:
            windows = self._sources(split) if task_cfg is None else None
            self.datasets[split] = EvaluationDataset(self.data.split(split), self.blueprint.schema, windows)

    def _sources(self, split: str) -> TrainingDataset:
        sampling = self.data.sampling if self.data.sampling.changes_each_epoch else None
        if str(getattr(self.run.criterion, "loss", "")) == "seq2seq":
            sampling = Sampling(count=1)
        return TrainingDataset(self.data.split(split), self.data.blueprint.target, sampling, self.run.common.seed)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        with _without_traceback():  # as a decorator, it would hide `from_checkpoint` from fairseq's inspection
            if cfg._name == "setie":
                model = super().build_model(cfg)
            else:
                model, self.stock = StockModel(cfg, self.blueprint), options_of(cfg)
            if not from_checkpoint:
                self._begin_training(model)
        return model

    def _begin_training(self, model: Any) -> None:
        checks.earlier_checkpoint(self.run.checkpoint, self.blueprint)
        checks.disk_space(self.run.checkpoint, model)
        sources, limits = self._sources(self.run.dataset.train_subset), self.run.dataset
        batches = sources.batch_by_size(sources.ordered_indices(), limits.max_tokens, limits.batch_size)
        defaults.complete_schedule(self.run, self.blueprint, len(batches))
        if isinstance(model, SetieModel):
            model.load_first_weights(self)

    @_without_traceback()
    def build_criterion(self, cfg: Any, from_checkpoint: bool = False) -> SourceCriterion:
        criterion = super().build_criterion(cfg)
        if not isinstance(criterion, SourceCriterion):
            raise SetieError("--task set_extraction needs --criterion set_loss or --criterion seq2set")
        return criterion

    def autocast(self, model: torch.nn.Module) -> torch.autocast:
        device, precision = next(model.parameters()).device, str(self.cfg.precision)
        enabled = gains_from_bf16(device) if precision == "auto" else precision == "bf16"
        return torch.autocast(device.type, torch.bfloat16, enabled)

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: SourceCriterion) -> Output:
        if "batch" in sample:
            loss, sources, log = super().valid_step(sample, model, criterion)
        else:  # only blank records
            loss, sources, log = torch.zeros(()), 0, {"loss": 0.0, "ntokens": 0, "nsentences": 0}
        dataset = self.dataset(sample["subset"])
        gold = [dataset.gold[index] for index in sample["id"].tolist()]
        found = likely_sets(model, self.blueprint, gold, self._decoding(self.cfg.valid_beam))
        sums = sum(tally(*each, dataset.measure, dataset.rule) for each in zip(gold, found, strict=True))
        return loss, sources, log | {"tally": sums}

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: SourceCriterion) -> None:
        """Scores come from the summed tallies: a mean of the batches' scores would be another number."""
        super().reduce_metrics(logging_outputs, criterion)
        if "tally" in logging_outputs[0]:
            metrics.log_scalar_sum("_tally", sum(log["tally"] for log in logging_outputs))
            for name in ("precision", "recall", "f1"):
                metrics.log_derived(name, lambda meters, name=name: round(getattr(self._tuned(meters)[1], name), 2))

    def post_validate(self, model: Any, stats: dict[str, Any], meters: dict[str, Any]) -> None:
        self.blueprint = replace(self.blueprint, calibration=self._tuned(meters)[0])

    def _tuned(self, meters: dict[str, Any]) -> tuple[Calibration, Counts]:
        return tune(meters["_tally"].sum, keep_default=self.cfg.untuned)

    def get_interactive_tokens_and_lengths(self, lines: list[str], encode_fn: Any) -> tuple[list[str], list[int]]:
        return lines, [len(line) for line in lines]

    def build_dataset_for_inference(self, lines: list[str], lengths: list[int], **_: Any) -> TypedDataset:
        return TypedDataset(lines, self.target_dictionary)

    @_without_traceback()
    def build_generator(self, models: list[Any], args: Any, **_: Any) -> SetGenerator:
        if len(models) > 1:
            raise SetieError("this task decodes with one checkpoint, not an ensemble")
        return SetGenerator(self, models[0], self._decoding(args.beam))

    def _decoding(self, beam: int) -> Decoding:
        cfg = self.cfg
        return Decoding(
            beam, threshold=cfg.score_threshold, best_sequence=cfg.best_sequence, constrained=not cfg.unconstrained
        )
