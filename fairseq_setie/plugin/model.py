"""`--arch setie`: a pretrained BART or T5 on the tree path."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Optional

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model
from torch import Tensor

from .. import storage
from ..errors import SetieError
from ..modeling import pretrained
from ..modeling.batches import Batch
from ..modeling.initialise import initialise
from ..modeling.interface import Stepper
from ..modeling.transformer import Transformer

if TYPE_CHECKING:
    from .task import ExtractionTask


@dataclass
class SetieConfig(FairseqDataclass):
    dropout: float = field(default=0.1, metadata={"help": "dropout probability"})
    distances: bool = field(default=False, metadata={"help": "a bias by distance from the last pointer"})
    layer_decay: float = field(default=1.0, metadata={"help": "of the encoder's rate, from the top down"})
    head_rate: float = field(default=1.0, metadata={"help": "the head learns this many times as fast"})
    average: float = field(default=0.0, metadata={"help": "keep a mean over this share of the latest updates"})
    start_from: Optional[str] = field(
        default=None,
        metadata={"help": "a checkpoint or exported model to start from; its schema and target may differ"},
    )


@register_model("setie", dataclass=SetieConfig)
class SetieModel(BaseFairseqModel):
    def __init__(self, cfg: SetieConfig, core: Transformer) -> None:
        super().__init__()
        self.cfg, self.core = cfg, core

    @classmethod
    def build_model(cls, cfg: SetieConfig, task: "ExtractionTask") -> "SetieModel":
        core = task.blueprint.transformer(cfg.dropout)
        # A pointer model sees few of the embeddings in training, and they are a quarter of its weights.
        core.embedding.requires_grad_(not task.blueprint.points)
        core.head.distances.requires_grad_(cfg.distances)
        for depth, layer in enumerate(reversed(core.encoder.layers)):
            for each in layer.parameters():
                each.rate = cfg.layer_decay ** (depth + 1)
        for each in core.head.parameters():
            each.rate = cfg.head_rate
        core.tags.rate = core.head.distances.rate = 5.0
        return cls(cfg, core)

    mean = None

    @torch.no_grad()
    def set_num_updates(self, updates):
        if self.cfg.average and updates % 4 == 3:
            latest = {name: each for name, each in self.named_parameters() if each.requires_grad}
            self.mean = self.mean or {name: each.clone() for name, each in latest.items()}
            torch._foreach_lerp_([*self.mean.values()], [*latest.values()], 1 / (1 + self.cfg.average * updates / 4))

    def state_dict(self, *arguments, **options):
        return super().state_dict(*arguments, **options) | (self.mean or {})

    def load_first_weights(self, task: "ExtractionTask") -> None:
        blueprint, earlier_symbols = task.blueprint, []
        assert task.data.backbone is not None
        weights = pretrained.weights(task.data.backbone, self.core.shape)
        if self.cfg.start_from:
            earlier = storage.load(Path(self.cfg.start_from))
            if earlier.stock or earlier.blueprint.architecture != blueprint.architecture:
                raise SetieError(f"{self.cfg.start_from} was not trained from {task.data.backbone}, as this data needs")
            weights, earlier_symbols = weights | earlier.weights, list(earlier.blueprint.target.symbols)
        initialise(self.core, weights, blueprint.subwords.size, blueprint.target.symbols, earlier_symbols)

    def forward(self, batch: Batch) -> Tensor:
        return self.core(batch)

    def stepper(self, sources: Sequence[Sequence[int]]) -> Stepper:
        return self.core.stepper(sources)
