"""`--criterion set_loss` and `--criterion seq2set`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from ..losses import LOSSES, seq2set_loss
from ..modeling.batches import Batch
from ..rewards import rollouts

if TYPE_CHECKING:
    from .task import SetExtractionTask

Output = tuple[Tensor, int, dict[str, Any]]


class SourceCriterion(FairseqCriterion):
    """Returns the summed loss and the number of sources, by which the trainer divides."""

    def __init__(self, cfg: Any, task: "SetExtractionTask") -> None:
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
    loss: ChoiceEnum(list(LOSSES)) = field(  # type: ignore[valid-type]
        default="set", metadata={"help": "equation 4 (set), 1 (seq2seq), 5 (setrnn) or 6 (uniform) of the paper"}
    )


@register_criterion("set_loss", dataclass=SetLossConfig)
class SetLossCriterion(SourceCriterion):
    def losses(self, model: Any, sample: dict[str, Any]) -> Tensor:
        with self.task.autocast(model):
            log_probs = model(sample["batch"]).sum(1)
        batch = sample["batch"]
        lengths, sample_ids = (
            each.to(log_probs.device, non_blocking=True) for each in (batch.lengths, batch.sample_ids)
        )
        return LOSSES[str(self.cfg.loss)](log_probs, lengths, sample_ids, len(sample["sources"]))


@dataclass
class Seq2SetConfig(FairseqDataclass):
    reward_shaping: bool = field(
        default=False, metadata={"help": "reward each gain in F1 where it occurs, instead of F1 at the end"}
    )


@register_criterion("seq2set", dataclass=Seq2SetConfig)
class Seq2SetCriterion(SourceCriterion):
    """Fine-tunes a trained model by policy gradient, with F1 as the reward."""

    def losses(self, model: Any, sample: dict[str, Any]) -> Tensor:
        blueprint, split = self.task.blueprint, self.task.dataset(sample["subset"]).split
        examples = split.examples(sample["sources"], blueprint)
        was_training = model.training
        drawn, rewards, baselines = rollouts(model.eval(), blueprint, examples, self.cfg.reward_shaping)
        model.train(was_training)
        with self.task.autocast(model):
            log_probs = model(Batch.of([example.source.ids for example in examples], [[ids] for ids in drawn]))
        return seq2set_loss(log_probs, rewards.to(log_probs.device), baselines.to(log_probs.device))
