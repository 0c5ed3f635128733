"""What the two tasks share: prepared data, the blueprint in checkpoints, and generation."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Optional

import torch
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.logging import metrics
from fairseq.tasks import FairseqTask
from omegaconf import MISSING

from .. import storage
from ..decoding import Decoding
from ..errors import SetieError
from ..extractor import Extractor
from ..modeling.kernels import gains_from_bf16
from ..records import Record
from . import checks, defaults
from .binarized import Prepared
from .criteria import Output, SourceCriterion
from .datasets import EvaluationDataset, SourceDataset, TypedDataset
from .dictionary import Vocabulary
from .generator import SetGenerator
from .options import option
from .saving import finish_saving


@dataclass
class ExtractionConfig(FairseqDataclass):
    data: str = option(MISSING, "a folder that `setie prepare` wrote")
    precision: ChoiceEnum(["auto", "bf16", "fp32"]) = option(  # type: ignore[valid-type]
        "auto", "of training; auto is bf16 where the hardware gains from it. Losses and decoding are in fp32"
    )
    typos: float = option(0.0, "the share of the training words that are misspelt, afresh in each epoch")
    score_threshold: Optional[float] = option(None, "in generation, keep the objects whose score is above this")
    records: Optional[str] = option(None, "fairseq-generate also writes its predictions to this file")
    index: Optional[str] = option(None, "fairseq-interactive retrieves context from this index")


@contextmanager
def without_traceback() -> Iterator[None]:
    try:
        yield
    except SetieError as error:
        raise SystemExit(str(error)) from None


class ExtractionTask(FairseqTask):
    recipe: ClassVar[defaults.Recipe]

    def source_dataset(self, split: str, typos: float = 0.0) -> SourceDataset:
        raise NotImplementedError

    def new_model(self, cfg: Any) -> Any:
        return super().build_model(cfg)

    def validate(self, model: Any, dataset: EvaluationDataset, gold: list[Record]) -> torch.Tensor:
        """Sums that add up over batches and processes: a mean of the batches' scores would be another number."""
        raise NotImplementedError

    def scores(self, tally: torch.Tensor) -> dict[str, float]:
        raise NotImplementedError

    def decoding(self, beam: int) -> Decoding:
        return Decoding(threshold=self.cfg.score_threshold)

    @classmethod
    def add_args(cls, parser: argparse.ArgumentParser) -> None:
        super().add_args(parser)
        defaults.add_defaults(parser, cls.recipe)

    @without_traceback()
    def __init__(self, cfg: ExtractionConfig, **_: Any) -> None:
        super().__init__(cfg)
        self.run = cfg._get_root()
        """The whole command's options, of which fairseq hands a task only its own."""
        checks.flags(self.run)
        self.data = Prepared(Path(cfg.data))
        self.blueprint = self.data.blueprint
        checks.right_task(self.blueprint, cfg._name, cfg.data)
        self.stock: dict[str, Any] | None = None

    def state_dict(self) -> dict[str, Any]:
        return {storage.BLUEPRINT: self.blueprint.to_dict(), "stock": self.stock}

    @without_traceback()
    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Generation follows the checkpoint's blueprint, and takes only the gold records from the data."""
        self.blueprint = storage.blueprint_in(state_dict, self.run.common_eval.path)
        checks.right_task(self.blueprint, self.cfg._name, "the checkpoint")
        checks.same_labels(self.blueprint.schema, self.data.blueprint.schema, self.cfg.data)

    @cached_property
    def target_dictionary(self) -> Vocabulary:
        return Vocabulary(self.data.blueprint)

    source_dictionary = property(lambda self: self.target_dictionary)

    def has_sharded_data(self, split: str) -> bool:
        return False

    @without_traceback()
    def load_dataset(self, split: str, combine: bool = False, task_cfg: Any = None, **options: Any) -> None:
        """The trainer passes `data_selector` for its training split, and `fairseq-generate` passes `task_cfg`."""
        if "data_selector" in options:
            self.datasets[split] = self.source_dataset(split, self.cfg.typos)
        else:
            windows = self.source_dataset(split) if task_cfg is None else None
            self.datasets[split] = EvaluationDataset(self.data.split(split), self.blueprint.schema, windows)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        with without_traceback():  # as a decorator, it would hide `from_checkpoint` from fairseq's inspection
            model = self.new_model(cfg)
            if not from_checkpoint:
                self._begin_training(model)
        return model

    def _begin_training(self, model: Any) -> None:
        finish_saving(self.run.checkpoint)
        checks.earlier_checkpoint(self.run.checkpoint, self.blueprint)
        checks.disk_space(self.run.checkpoint, model)
        sources, limits = self.source_dataset(self.run.dataset.train_subset), self.run.dataset
        batches = sources.batch_by_size(sources.ordered_indices(), limits.max_tokens, limits.batch_size)
        defaults.complete(self.run, self.blueprint, len(batches))
        if self.stock is None:
            model.load_first_weights(self)

    @without_traceback()
    def build_criterion(self, cfg: Any, from_checkpoint: bool = False) -> SourceCriterion:
        if cfg._name not in self.recipe.criteria:
            raise SetieError(
                f"--task {self.cfg._name} needs --criterion {' or --criterion '.join(self.recipe.criteria)}"
            )
        return super().build_criterion(cfg)

    def autocast(self, model: torch.nn.Module) -> torch.autocast:
        device, precision = next(model.parameters()).device, str(self.cfg.precision)
        enabled = gains_from_bf16(device) if precision == "auto" else precision == "bf16"
        return torch.autocast(device.type, torch.bfloat16, enabled)

    def train_step(self, sample: dict[str, Any], *others: Any, ignore_grad: bool = False, **named: Any) -> Output:
        loss, sources, log = super().train_step(sample, *others, ignore_grad=ignore_grad or sample["filler"], **named)
        return (loss, 0, {name: 0 * value for name, value in log.items()}) if sample["filler"] else (loss, sources, log)

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: SourceCriterion) -> Output:
        if "batch" in sample:
            loss, sources, log = super().valid_step(sample, model, criterion)
        else:  # only blank records
            loss, sources, log = torch.zeros(()), 0, {"loss": 0.0, "ntokens": 0, "nsentences": 0}
        dataset = self.dataset(sample["subset"])
        gold = [dataset.gold[index] for index in sample["id"].tolist()]
        return loss, sources, log | {"tally": self.validate(model, dataset, gold)}

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: SourceCriterion) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        if "tally" in logging_outputs[0]:
            metrics.log_scalar_sum("_tally", sum(log["tally"] for log in logging_outputs))
            for name in self.scores(logging_outputs[0]["tally"]):
                metrics.log_derived(name, lambda meters, name=name: round(self.scores(meters["_tally"].sum)[name], 2))

    def get_interactive_tokens_and_lengths(self, lines: list[str], encode_fn: Any) -> tuple[list[str], list[int]]:
        return lines, [len(line) for line in lines]

    def build_dataset_for_inference(self, lines: list[str], lengths: list[int], **_: Any) -> TypedDataset:
        return TypedDataset(lines, self.target_dictionary)

    @without_traceback()
    def build_generator(self, models: list[Any], args: Any, **_: Any) -> SetGenerator:
        if len(models) > 1:
            raise SetieError("this task decodes with one checkpoint, not an ensemble")
        model = models[0].core if self.blueprint.tags else models[0]
        return SetGenerator(self, Extractor(model, self.blueprint, self.decoding(args.beam), self.cfg.index))

    @without_traceback()
    def inference_step(self, generator: SetGenerator, models: Any, sample: dict[str, Any], **_: Any) -> Any:
        return generator.generate(sample)
