"""What the two tasks share: prepared data, the blueprint in checkpoints, and generation."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Optional

import torch
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.logging import metrics
from fairseq.tasks import FairseqTask
from omegaconf import MISSING

from .. import storage
from ..calibration import Calibration
from ..decoding import Decoding
from ..errors import SetieError
from ..extractor import Extractor
from ..modeling.kernels import gains_from_bf16
from ..records import Record
from . import checks, claims, defaults, flags
from .binarized import Prepared
from .criteria import Output, SourceCriterion
from .datasets import EvaluationDataset, SourceDataset, TypedDataset
from .dictionary import Vocabulary
from .failures import needing_memory, without_traceback
from .generator import SetGenerator
from .options import option
from .saving import finish_saving, report_failed_saves

_SMALLER_BATCHES = "lower --batch-size or --max-tokens, and raise --update-freq as much to keep the recipe"


@dataclass
class ExtractionConfig(FairseqDataclass):
    data: str = option(MISSING, "a folder that `setie prepare` wrote")
    precision: ChoiceEnum(["auto", "bf16", "fp32"]) = option(  # type: ignore[valid-type]
        "auto", "of training; auto is bf16 where the hardware gains from it. Losses and decoding are in fp32"
    )
    typos: float = option(0.0, "the share of the training words that are misspelt, afresh in each epoch")
    score_threshold: Optional[float] = option(None, "in generation, keep the objects whose score is above this")
    records: Optional[str] = option(None, "fairseq-generate also writes its predictions to this file")
    overwrite: bool = option(False, "replace the file of --records")
    index: Optional[str] = option(None, "fairseq-interactive retrieves context from this index")
    has_recipe: bool = option(False, argparse.SUPPRESS)
    """Whether the command's parser took the default recipe, which `fairseq-hydra-train` has no way to."""


class ExtractionTask(FairseqTask):
    recipe: ClassVar[defaults.Recipe]
    options: ClassVar[type[ExtractionConfig]]

    def source_dataset(self, split: str, typos: float = 0.0) -> SourceDataset:
        raise NotImplementedError

    def new_model(self, cfg: Any) -> Any:
        return super().build_model(cfg)

    def counts(self, model: Any, dataset: EvaluationDataset, gold: list[Record]) -> torch.Tensor:
        """Sums that add up over batches and processes: a mean of the batches' scores would be another number."""
        raise NotImplementedError

    def scores(self, counts: torch.Tensor) -> dict[str, float]:
        raise NotImplementedError

    def tuning_sums(self, model: Any, dataset: EvaluationDataset, gold: list[Record]) -> torch.Tensor:
        """As `counts`, but with all that `tuned` needs."""
        raise NotImplementedError

    def tuned(self, sums: torch.Tensor) -> tuple[Calibration, dict[str, float]]:
        """The calibration that the sums favour, and the scores with it."""
        raise NotImplementedError

    def decoding(self, beam: int) -> Decoding:
        raise NotImplementedError

    @classmethod
    def add_args(cls, parser: argparse.ArgumentParser) -> None:
        super().add_args(parser)
        defaults.add_defaults(parser, cls.recipe)

    @without_traceback()
    def __init__(self, cfg: ExtractionConfig, **_: Any) -> None:
        super().__init__(cfg)
        self.run = cfg._get_root()
        """The whole command's options, of which fairseq hands a task only its own."""
        flags.check_common(self.run)
        self.data = Prepared(Path(cfg.data))
        self.blueprint = self.data.blueprint
        checks.right_task(self.blueprint, cfg._name, cfg.data)
        self.stock: dict[str, Any] | None = None
        self.tuning_subset: str | None = None
        """In training, the first of --valid-subset. Any other is scored with what that one tuned."""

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
    def load_dataset(self, split: str, combine: bool = False, **options: Any) -> None:
        """The trainer passes `data_selector` for its training split, and only `fairseq-generate` passes no `epoch`."""
        if "data_selector" in options:
            self.datasets[split] = self.source_dataset(split, self.cfg.typos)
        elif "epoch" in options:
            if not checks.same_ids(self.blueprint, self.data.blueprint):
                raise SetieError(
                    f"the checkpoint has another schema, target or backbone than {self.cfg.data}, "
                    "so it has no loss there; fairseq-generate gives its F1"
                )
            self.datasets[split] = self._evaluation_dataset(split, self.source_dataset(split))
        else:
            self.datasets[split] = self._evaluation_dataset(split, None)

    def _evaluation_dataset(self, split: str, windows: SourceDataset | None) -> EvaluationDataset:
        shard = self.run.dataset.shard_id, self.run.dataset.num_shards
        return EvaluationDataset(self.data.split(split), self.blueprint.schema, windows, shard)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        with without_traceback():  # as a decorator, it would hide `from_checkpoint` from fairseq's inspection
            if not from_checkpoint:
                flags.check_training(self.run, self.options)
            model = self.new_model(cfg)
            if not from_checkpoint:
                self._begin_training(model)
        return model

    def _begin_training(self, model: Any) -> None:
        self.tuning_subset = self.run.dataset.valid_subset.split(",")[0]
        claims.claim_checkpoints(self.run)
        report_failed_saves()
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
        ignore_grad = ignore_grad or sample["filler"]
        with needing_memory(_SMALLER_BATCHES):
            loss, sources, log = super().train_step(sample, *others, ignore_grad=ignore_grad, **named)
        return (loss, 0, {name: 0 * value for name, value in log.items()}) if sample["filler"] else (loss, sources, log)

    @needing_memory("the optimizer needs twice the model's size, so choose a smaller --backbone")
    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        super().optimizer_step(optimizer, model, update_num)

    @needing_memory("lower --batch-size-valid or --max-tokens-valid")
    def valid_step(self, sample: dict[str, Any], model: Any, criterion: SourceCriterion) -> Output:
        if "batch" in sample:
            loss, sources, log = super().valid_step(sample, model, criterion)
        else:  # only blank records
            loss, sources, log = torch.zeros(()), 0, {"loss": 0.0, "ntokens": 0, "nsentences": 0}
        dataset = self.dataset(sample["subset"])
        gold = [dataset.gold[index] for index in sample["id"].tolist()]
        if sample["subset"] == self.tuning_subset:
            return loss, sources, log | {"tuning_sums": self.tuning_sums(model, dataset, gold)}
        return loss, sources, log | {"counts": self.counts(model, dataset, gold)}

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: SourceCriterion) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        self._log_scores(logging_outputs, "counts", self.scores)
        self._log_scores(logging_outputs, "tuning_sums", lambda sums: self.tuned(sums)[1])

    @staticmethod
    def _log_scores(logs: list[dict[str, Any]], key: str, scores: Callable[[torch.Tensor], dict[str, float]]) -> None:
        if key in logs[0]:
            metrics.log_scalar_sum(f"_{key}", sum(log[key] for log in logs))
            for name in scores(logs[0][key]):
                metrics.log_derived(name, lambda meters, name=name: round(scores(meters[f"_{key}"].sum)[name], 2))

    def post_validate(self, model: Any, stats: dict[str, Any], meters: dict[str, Any]) -> None:
        if "_tuning_sums" in meters:
            self.blueprint = replace(self.blueprint, calibration=self.tuned(meters["_tuning_sums"].sum)[0])

    def get_interactive_tokens_and_lengths(self, lines: list[str], encode_fn: Any) -> tuple[list[str], list[int]]:
        return lines, [len(line) for line in lines]

    def build_dataset_for_inference(self, lines: list[str], lengths: list[int], **_: Any) -> TypedDataset:
        return TypedDataset(lines, self.target_dictionary)

    @without_traceback()
    def build_generator(self, models: list[Any], args: Any, **_: Any) -> SetGenerator:
        flags.check_generation(self.run, self.options)
        if len(models) > 1:
            raise SetieError("this task decodes with one checkpoint, not an ensemble")
        model = models[0].core if self.blueprint.tags else models[0]
        extractor = Extractor(model, self.blueprint, self.decoding(args.beam), self.cfg.index)
        claims.claim_records(self.run)
        return SetGenerator(self, extractor, args.nbest)

    @without_traceback()
    @needing_memory("lower --batch-size or --beam")
    def inference_step(self, generator: SetGenerator, models: Any, sample: dict[str, Any], **_: Any) -> Any:
        return generator.generate(sample)
