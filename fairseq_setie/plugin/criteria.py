"""The criteria: `set_loss` and `seq2set` for set extraction, and `crf_focal` for tagging."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..compute.packing import moved
from ..errors import SetieError
from ..models.generative import GenerativeKind, with_candidate_losses
from ..models.tagger.focal import WEIGHTINGS, class_weights, focal_loss
from ..set_learning.losses import LOSSES, seq2set_loss
from ..targets.spans import Spans
from .options import option

if TYPE_CHECKING:
    from .task import ExtractionTask

Output = tuple[Tensor, int, dict[str, Any]]
_FOCAL_WEIGHT = 0.6
"""The paper's. On validation data, the CRF's loss alone does better."""


class SourceCriterion(FairseqCriterion):
    """Returns the summed loss and the number of sources, by which the trainer divides."""

    def __init__(self, cfg: Any, task: "ExtractionTask") -> None:
        super().__init__(task)
        self.cfg = cfg

    def losses(self, model: Any, sample: dict[str, Any]) -> Tensor:
        raise NotImplementedError

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> Output:
        losses = self.losses(model, sample)
        loss = losses.sum()
        return (loss, len(losses), {"loss": loss.detach(), "ntokens": sample["ntokens"], "nsentences": len(losses)})

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        sources = sum(log["nsentences"] for log in logging_outputs)
        metrics.log_scalar("loss", sum(log["loss"] for log in logging_outputs) / (sources or 1), sources, round=3)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


@dataclass
class SetLossConfig(FairseqDataclass):
    loss: ChoiceEnum(list(LOSSES)) = option(  # type: ignore[valid-type]
        "set", "equation 4 (set), 1 (seq2seq), 5 (setrnn) or 6 (uniform) of the paper"
    )
    generator_weight: float = option(
        2.0, "for --target spans, the weight of that loss beside the candidates' own; 0 trains their scores alone"
    )


@register_criterion("set_loss", dataclass=SetLossConfig)
class SetLossCriterion(SourceCriterion):
    def __init__(self, cfg: SetLossConfig, task: "ExtractionTask") -> None:
        super().__init__(cfg, task)
        if not 0 <= cfg.generator_weight < math.inf:
            raise SetieError(f"--generator-weight must be at least 0, not {cfg.generator_weight}")
        if cfg.generator_weight != SetLossConfig.generator_weight and not isinstance(task.config.target, Spans):
            raise SetieError("--generator-weight belongs to --target spans")

    def losses(self, model: Any, sample: dict[str, Any]) -> Tensor:
        with self.task.autocast(model):
            log_probs, candidate_losses = with_candidate_losses(model(sample["batch"]))
        batch = sample["batch"]
        lengths, sample_ids = moved(batch.lengths, log_probs.device), moved(batch.sample_ids, log_probs.device)
        losses = LOSSES[str(self.cfg.loss)](log_probs.sum(1), lengths, sample_ids, batch.size)
        return losses if candidate_losses is None else candidate_losses + self.cfg.generator_weight * losses


@dataclass
class Seq2SetConfig(FairseqDataclass):
    reward_shaping: bool = option(False, "reward each gain in F1 where it occurs, instead of F1 at the end")


@register_criterion("seq2set", dataclass=Seq2SetConfig)
class Seq2SetCriterion(SourceCriterion):
    """Fine-tunes a trained model by policy gradient, with F1 as the reward."""

    def losses(self, model: Any, sample: dict[str, Any]) -> Tensor:
        config, dataset = self.task.config, self.task.dataset(sample["subset"])
        examples = getattr(dataset, "windows", dataset).examples(sample["sources"])
        kind, was_training = cast(GenerativeKind, config.kind), model.training
        batch, advantages = kind.rollouts(model.eval().policy, config, examples, self.cfg.reward_shaping)
        model.train(was_training)
        with self.task.autocast(model):
            log_probs, _ = with_candidate_losses(model(batch))
        return seq2set_loss(log_probs, pad_sequence([*map(log_probs.new_tensor, advantages)], batch_first=True))


@dataclass
class CrfFocalConfig(FairseqDataclass):
    focal_weight: float | None = option(
        None, f"the focal loss's share beside the CRF's: by default 0, or {_FOCAL_WEIGHT} with any of its other flags"
    )
    focal_gamma: float = option(2.0, "how much the focal loss discounts easy words")
    class_weights: ChoiceEnum(list(WEIGHTINGS)) = option(  # type: ignore[valid-type]
        "constant", "of the focal loss: alike, by inverse frequency, or the softmax of that"
    )
    focal_on_context: bool = option(False, "the focal loss also takes the context, as O")


@register_criterion("crf_focal", dataclass=CrfFocalConfig)
class CrfFocalCriterion(SourceCriterion):
    def __init__(self, cfg: CrfFocalConfig, task: "ExtractionTask") -> None:
        super().__init__(cfg, task)
        settings = cfg.focal_gamma, str(cfg.class_weights), cfg.focal_on_context
        is_tuned = settings != (CrfFocalConfig.focal_gamma, "constant", False)
        self.share = _FOCAL_WEIGHT * is_tuned if cfg.focal_weight is None else cfg.focal_weight
        if not 0 <= self.share <= 1 or cfg.focal_gamma < 0:
            raise SetieError("--focal-weight must be from 0 to 1, and --focal-gamma at least 0")
        counts = torch.zeros(1 + 2 * len(task.config.schema.entities))
        if str(cfg.class_weights) != "constant":
            dataset = task.source_dataset(task.run.dataset.train_subset)
            for batch in dataset.batch_by_size(range(len(dataset)), max_sentences=256):
                counts += dataset.collater(batch)["tags"].bincount(minlength=len(counts))
        self.weights = class_weights(counts, str(cfg.class_weights))

    def losses(self, model: Any, sample: dict[str, Any]) -> Tensor:
        device = next(model.parameters()).device  # with several ranks, fairseq leaves a criterion on the CPU
        sentences, tags, weights = sample["batch"].to(device), sample["tags"], moved(self.weights, device)
        with self.task.autocast(model):
            log_probs, log_likelihoods = model(sentences, tags)
        if not self.share:
            return -log_likelihoods
        # Every subword has a target, O unless it starts a word, and counts only if it is tagged.
        targets = torch.zeros_like(sentences.sources.ids).index_copy_(0, sentences.firsts, tags)
        counted = (sentences.in_context & self.cfg.focal_on_context).index_fill_(0, sentences.firsts, True)
        focal = sentences.sources.packing.pad(focal_loss(log_probs, targets, weights, self.cfg.focal_gamma) * counted)
        return self.share * focal.sum(1) - (1 - self.share) * log_likelihoods
