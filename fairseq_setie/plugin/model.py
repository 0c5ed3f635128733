"""`--arch setie`: the model that the data's kind builds on a pretrained backbone."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model
from torch import nn

from .. import storage
from ..compute.private_ops import lerp_all_
from ..compute.replay import Replayed
from ..errors import SetieError
from .flags import uses_cuda_graph
from .options import option

if TYPE_CHECKING:
    from .task import ExtractionTask

AVERAGE_HELP = "the weights that are kept are a mean over about this share of the latest updates"


@dataclass
class SetieConfig(FairseqDataclass):
    dropout: float = option(0.1, "dropout probability")
    average: float | None = option(None, f"{AVERAGE_HELP} (default: 0.15 for spans, and otherwise 0)")
    start_from: str | None = option(
        None, "a checkpoint or exported model to start from; its schema and target may differ"
    )
    cuda_graph: bool = option(False, "stop unless updates can be replayed from a CUDA graph, as on one GPU they are")
    no_cuda_graph: bool = option(False, "do not replay updates from a CUDA graph")


class TrainedModel(BaseFairseqModel):
    """What the task asks of every model. The weights that are exported are those of `core`."""

    core: Any
    average: float | None = None

    def keep_mean(self) -> None:
        """With an `average`, train `learner`, and make `core` a mean over about that share of its latest updates."""
        if self.average is None:
            return
        if not 0 <= self.average <= 1:
            raise SetieError(f"--average must be from 0 to 1, not {self.average}")
        frozen = {id(each): each for each in self.core.parameters() if not each.requires_grad}
        self.learner, self.core = self.core, deepcopy(self.core, frozen).requires_grad_(False)

    def upgrade_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Outside training there is no `learner` to take its weights."""
        super().upgrade_state_dict(state_dict)
        if self.average is not None and not hasattr(self, "learner"):
            for name in [name for name in state_dict if name.startswith("learner.")]:
                del state_dict[name]

    @property
    def policy(self) -> Any:
        """As `predictor`, but with the weights that are being trained."""
        return getattr(self, "learner", self.predictor)

    @property
    def predictor(self) -> Any:
        """What the model's kind predicts with."""
        return self.core

    def begin_training(self, task: "ExtractionTask") -> None:
        """Called once before the first update, to check the flags and load the first weights."""

    @torch.no_grad()
    def after_update(self, earlier_updates: int) -> None:
        """Called after each step of the optimizer."""
        if self.average is not None:
            lerp_all_(*self._means_and_latest, 1 / (1 + self.average * earlier_updates))

    @cached_property
    def _means_and_latest(self) -> tuple[list[nn.Parameter], list[nn.Parameter]]:
        pairs = [
            pair
            for pair in zip(self.core.parameters(), self.learner.parameters(), strict=True)
            if pair[1].requires_grad
        ]
        return [mean for mean, _ in pairs], [latest for _, latest in pairs]


@register_model("setie", dataclass=SetieConfig)
class SetieModel(TrainedModel):
    is_replayed = False

    def __init__(self, cfg: SetieConfig, core: nn.Module, average: float) -> None:
        super().__init__()
        self.cfg, self.core, self.average = cfg, core, average or None

    @classmethod
    def build_model(cls, cfg: SetieConfig, task: "ExtractionTask") -> SetieModel:
        kind = task.config.kind
        return cls(
            cfg, kind.build(task.config, cfg.dropout), kind.recipe.average if cfg.average is None else cfg.average
        )

    def begin_training(self, task: "ExtractionTask") -> None:
        config, backbone, earlier = task.config, task.data.backbone, None
        assert backbone is not None
        self.is_replayed = uses_cuda_graph(task.run, config)
        if self.cfg.start_from:
            stored = storage.load(Path(self.cfg.start_from))
            if stored.config.kind != config.kind:
                raise SetieError(
                    f"{self.cfg.start_from} is another kind of model than the target {config.target_format} needs; "
                    f"prepare the data with --target {stored.config.target_format}"
                )
            if stored.config.architecture != config.architecture:
                raise SetieError(f"{self.cfg.start_from} was not trained from {backbone}, as this data needs")
            earlier = stored.config, stored.weights
        config.kind.initialise(self.core, config, backbone, earlier)
        if self.average:
            self.learner.load_state_dict(self.core.state_dict())

    def forward(self, batch: Any) -> Any:
        return (self._learning if self.training else self.core)(batch)

    @cached_property
    def _learning(self) -> Any:
        """What computes an update. It is made in the first, once fairseq has moved the model to its device."""
        return Replayed(self.policy) if self.is_replayed else self.policy

    # fairseq calls these two twice in each update. Going through all modules would take as long as a GPU's update.

    def train(self, mode: bool = True) -> SetieModel:
        return self if mode == self.training else super().train(mode)

    def set_num_updates(self, num_updates: int) -> None:
        """No module of ours needs it."""
