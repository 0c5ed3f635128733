"""`--arch setie`: a pretrained backbone on the tree path."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Optional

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
from .optimizer import set_rate
from .options import option

if TYPE_CHECKING:
    from .task import ExtractionTask

_LAYER_DECAY, _HEAD_RATE = 0.9, 5.0
"""With a BERT, the rate of an encoder layer as a share of the one above it, and that of the head."""


@dataclass
class SetieConfig(FairseqDataclass):
    dropout: float = option(0.1, "dropout probability")
    start_from: Optional[str] = option(
        None, "a checkpoint or exported model to start from; its schema and target may differ"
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
        if core.shape.family == "bert":
            for depth, layer in enumerate(reversed(core.encoder.layers), 1):
                set_rate(layer.parameters(), _LAYER_DECAY**depth)
            set_rate(core.head.parameters(), _HEAD_RATE)
        return cls(cfg, core)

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
