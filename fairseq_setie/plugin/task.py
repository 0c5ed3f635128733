"""The task, which is registered under each name that a kind of model gives it: `set_extraction` and `tagging`."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import torch
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.logging import metrics
from fairseq.tasks import FairseqTask, register_task
from fairseq.utils import split_paths
from omegaconf import MISSING

from .. import storage
from ..compute.kernels import gains_from_bf16
from ..compute.precision import freeze, frozen_copy
from ..decoding import Decoding
from ..errors import SetieError
from ..extractor import Extractor
from ..models.config import ModelConfig
from ..models.ensemble import Ensemble, Member, joint_config
from ..models.kind import UNCHANGED, Augmentation, Recipe
from ..models.provenance import SplitScore
from ..models.table import MODEL_KINDS
from ..models.validation import Validation
from ..scoring.counts import Score
from ..set_learning.sampling import Sampling
from ..version import __version__
from . import checks, claims, defaults, flags
from .binarized import Prepared
from .criteria import Output, SourceCriterion
from .datasets import EvaluationDataset, LineDataset, SourceDataset
from .dictionary import Vocabulary
from .failures import needing_memory, without_traceback
from .generator import SetGenerator
from .loading import mapping_checkpoints
from .model import TrainedModel
from .options import option
from .saving import finish_saving, reporting_failed_saves
from .stock import StockKind, StockModel, options_of

_SMALLER_BATCHES = "lower --batch-size or --max-tokens, and raise --update-freq as much to keep the recipe"
_BY_TARGET = "(default: some for spans, and otherwise 0)"


@dataclass
class ExtractionConfig(FairseqDataclass):
    data: str = option(MISSING, "a folder that `setie prepare` wrote")
    precision: ChoiceEnum(["auto", "bf16", "fp32"]) = option(  # type: ignore[valid-type]
        "auto", "auto is bf16 where the hardware gains from it: in training, and in decoding with spans on a CPU"
    )
    typos: float | None = option(None, f"the share of the training words that are misspelt {_BY_TARGET}")
    lower_case: float | None = option(None, f"the share of the training records put in lower case {_BY_TARGET}")
    joining: float | None = option(None, f"the chance that a training sentence is joined to another {_BY_TARGET}")
    valid_beam: int = option(Decoding.beam, "the beam of validation")
    untuned: bool = option(False, "do not tune the temperature and the cutoff on validation")
    unconstrained: bool = option(False, "decode without the target's grammar and the schema's rules")
    best_sequence: bool = option(False, "in generation, keep the objects of the likeliest sequence instead")
    score_threshold: float | None = option(None, "in generation, keep the objects whose score is above this")
    records: str | None = option(None, "fairseq-generate also writes its predictions to this file")
    overwrite: bool = option(False, "replace the file of --records")
    index: str | None = option(None, "fairseq-interactive retrieves context from this index")
    has_recipe: bool = option(False, argparse.SUPPRESS)
    """Whether the command's parser took the default recipe, which `fairseq-hydra-train` has no way to."""


class ExtractionTask(FairseqTask):
    """Loads prepared data, and trains, validates and generates. All that differs between models is in their kind."""

    recipe: ClassVar[Recipe]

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
        if self._checkpoints:
            claims.held.enter_context(mapping_checkpoints())
        self.data = Prepared(Path(cfg.data))
        self.config = self.data.config
        checks.right_task(self.config, cfg._name, cfg.data)
        self.tuning_subset: str | None = None
        """In training, the first of --valid-subset. Any other is scored with what that one tuned."""
        self._configs: list[ModelConfig] = []
        """That of each model that was built, since `config` is only the last checkpoint's."""
        self._rounded: torch.nn.Module | None = None
        """During a validation in less than fp32, the copy of the model that decodes."""

    def state_dict(self) -> dict[str, Any]:
        return storage.task_state(self.config)

    @without_traceback()
    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Generation follows the checkpoint's config, and takes only the gold records from the data."""
        self.config = storage.config_in(state_dict, self.run.common_eval.path)
        if len(self._checkpoints) == 1:  # an ensemble may mix the kinds of both tasks
            checks.right_task(self.config, self.cfg._name, "the checkpoint")
        checks.same_labels(self.config.schema, self.data.config.schema, self.cfg.data)

    @property
    def _checkpoints(self) -> list[str]:
        return split_paths(self.run.common_eval.path or "")

    @cached_property
    def target_dictionary(self) -> Vocabulary:
        return Vocabulary(self.data.config)

    source_dictionary = property(lambda self: self.target_dictionary)

    def has_sharded_data(self, split: str) -> bool:
        return False

    @without_traceback()
    def load_dataset(self, split: str, combine: bool = False, **options: Any) -> None:
        """The trainer passes `data_selector` for its training split, and only `fairseq-generate` passes no `epoch`."""
        if "data_selector" in options:
            self.datasets[split] = self.source_dataset(split, self._augmentation())
        elif "epoch" in options:
            if not checks.same_ids(self.config, self.data.config):
                raise SetieError(
                    f"the checkpoint has another schema, target or backbone than {self.cfg.data}, "
                    "so it has no loss there; fairseq-generate gives its F1"
                )
            self.datasets[split] = self._evaluation_dataset(split, self.source_dataset(split))
        else:
            self.datasets[split] = self._evaluation_dataset(split, None)

    def _augmentation(self) -> Augmentation:
        given = {name: rate for name in Augmentation._fields if (rate := getattr(self.cfg, name)) is not None}
        return self.config.kind.recipe.augmentation._replace(**given)

    def source_dataset(self, split: str, augmentation: Augmentation = UNCHANGED) -> SourceDataset:
        sampling = self.data.sampling if self.data.sampling.changes_each_epoch or any(augmentation) else None
        if str(getattr(self.run.criterion, "loss", "")) == "seq2seq":
            sampling = Sampling(count=1)
        return SourceDataset(self.data.split(split), self.run.common.seed, augmentation, sampling)

    def _evaluation_dataset(self, split: str, windows: SourceDataset | None) -> EvaluationDataset:
        shard = self.run.dataset.shard_id, self.run.dataset.num_shards
        return EvaluationDataset(self.data.split(split), self.config.schema, windows, shard)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        with without_traceback():  # as a decorator, it would hide `from_checkpoint` from fairseq's inspection
            if not from_checkpoint:
                flags.check_training(self.run, ExtractionConfig)
            model = self._new_model(cfg)
            if not from_checkpoint:
                self._begin_training(model)
        self._configs.append(self.config)
        return model

    def _new_model(self, cfg: Any) -> TrainedModel:
        if cfg._name not in {kind.fairseq.arch for kind in MODEL_KINDS}:
            model = StockModel(cfg, self.config)
            self.config = replace(self.config, kind=StockKind(options_of(cfg)))
            return model
        if cfg._name != (arch := self.config.kind.fairseq.arch):
            raise SetieError(f"--task {self.cfg._name} needs --arch {arch}")
        return super().build_model(cfg)

    def _begin_training(self, model: TrainedModel) -> None:
        model.keep_mean()
        self._validation()  # which refuses its flags now, and not after the first epoch
        self.tuning_subset = self.run.dataset.valid_subset.split(",")[0]
        self._record(version=__version__)
        claims.claim_checkpoints(self.run)
        claims.held.enter_context(reporting_failed_saves())
        finish_saving(self.run.checkpoint)
        checks.earlier_checkpoint(self.run.checkpoint, self.config)
        checks.disk_space(self.run.checkpoint, model)
        defaults.complete(self.run, self.config, self.source_dataset(self.run.dataset.train_subset))
        defaults.check_rates(self.run, model)
        model.begin_training(self)

    def _record(self, **facts: Any) -> None:
        self.config = replace(self.config, provenance=replace(self.config.provenance, **facts))

    @without_traceback()
    def build_criterion(self, cfg: Any, from_checkpoint: bool = False) -> SourceCriterion:
        if cfg._name not in (criteria := self.config.kind.fairseq.criteria):
            raise SetieError(f"--task {self.cfg._name} needs --criterion {' or --criterion '.join(criteria)}")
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
        model.after_update(update_num)
        self._rounded = None
        if self.config.provenance.scores:  # they were those of other weights
            self._record(scores=[])

    def _decoding(self, beam: int) -> Decoding:
        cfg = self.cfg
        decoding = Decoding(
            beam, threshold=cfg.score_threshold, best_sequence=cfg.best_sequence, constrained=not cfg.unconstrained
        )
        self.config.kind.check(decoding)
        return decoding

    @without_traceback()
    def _validation(self) -> Validation:
        return self.config.kind.validation(self.config, self._decoding(self.cfg.valid_beam), self.cfg.untuned)

    def begin_valid_epoch(self, epoch: int, model: TrainedModel) -> None:
        """Validation decodes in the precision that extraction will, so that the two agree."""
        precision = "fp32" if str(self.cfg.precision) == "fp32" else _usual_precision(self.config, model)
        self._rounded = None if precision == "fp32" else frozen_copy(model.predictor, precision)

    @needing_memory("lower --batch-size-valid or --max-tokens-valid")
    def valid_step(self, sample: dict[str, Any], model: Any, criterion: SourceCriterion) -> Output:
        if "batch" in sample:
            loss, sources, log = super().valid_step(sample, model, criterion)
        else:  # only blank records
            loss, sources, log = torch.zeros(()), 0, {"loss": 0.0, "ntokens": 0, "nsentences": 0}
        dataset = self.dataset(sample["subset"])
        gold = [dataset.gold[index] for index in sample["id"].tolist()]
        validation, inputs = self._validation(), (self._rounded or model.predictor, gold, dataset.metric)
        if sample["subset"] == self.tuning_subset:
            return loss, sources, log | {"tuning_sums": validation.tuning_sums(*inputs)}
        return loss, sources, log | {"counts": validation.counts(*inputs)}

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: SourceCriterion) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        self._log_scores(logging_outputs, "counts", lambda counts: self._validation().scores(counts))
        self._log_scores(logging_outputs, "tuning_sums", lambda sums: self._validation().tuned(sums)[1])

    @staticmethod
    def _log_scores(logs: list[dict[str, Any]], key: str, scores: Callable[[torch.Tensor], dict[str, float]]) -> None:
        if key in logs[0]:
            metrics.log_scalar_sum(f"_{key}", sum(log[key] for log in logs))
            for name in scores(logs[0][key]):
                metrics.log_derived(name, lambda meters, name=name: round(scores(meters[f"_{key}"].sum)[name], 2))

    def post_validate(self, model: Any, stats: dict[str, Any], meters: dict[str, Any]) -> None:
        if "_tuning_sums" in meters:
            calibration, scores = self._validation().tuned(meters["_tuning_sums"].sum)
            self.config = replace(self.config, calibration=calibration)
            dataset, figures = self.dataset(self.tuning_subset), (scores[name] for name in Score._fields)
            self._record(scores=[SplitScore.of(dataset.split.name, len(dataset), Score(*figures), dataset.metric)])

    def get_interactive_tokens_and_lengths(self, lines: list[str], encode_fn: Any) -> tuple[list[str], list[int]]:
        return lines, [len(line) for line in lines]

    def build_dataset_for_inference(self, lines: list[str], lengths: list[int], **_: Any) -> LineDataset:
        return LineDataset(lines, self.target_dictionary)

    @without_traceback()
    def build_generator(self, models: list[Any], args: Any, **_: Any) -> SetGenerator:
        flags.check_generation(self.run, ExtractionConfig)
        members = [Member(config, each.predictor) for config, each in zip(self._configs, models, strict=True)]
        precision = str(self.cfg.precision)
        for config, model in members:
            freeze(model, _usual_precision(config, model) if precision == "auto" else precision)
        config, model = members[0]
        if members[1:]:
            if args.nbest > 1:
                raise SetieError("an ensemble gives only one set of objects; leave out --nbest")
            config, model = joint_config(self._configs, self._checkpoints), Ensemble(members)
        extractor = Extractor(model, config, self._decoding(args.beam), self.cfg.index)
        claims.claim_records(self.run)
        return SetGenerator(self, extractor, args.nbest)

    @without_traceback()
    @needing_memory("lower --batch-size or --beam")
    def inference_step(self, generator: SetGenerator, models: Any, sample: dict[str, Any], **_: Any) -> Any:
        return generator.generate(sample)


def _usual_precision(config: ModelConfig, model: torch.nn.Module) -> str:
    return config.kind.precision(config, next(model.parameters()).device)


for _name, _recipe in {kind.fairseq.task: kind.recipe for kind in reversed(MODEL_KINDS)}.items():
    register_task(_name, ExtractionConfig)(type(f"{_name}_task", (ExtractionTask,), {"recipe": _recipe}))
