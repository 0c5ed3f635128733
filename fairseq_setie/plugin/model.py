"""`--arch setie`, a pretrained BART or T5 on the tree path, and `--arch crf_tagger`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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
from ..tagging.tagger import Tagger

if TYPE_CHECKING:
    from .task import ExtractionTask


@dataclass
class SetieConfig(FairseqDataclass):
    dropout: float = field(default=0.1, metadata={"help": "dropout probability"})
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
        if task.blueprint.tags:
            raise SetieError("--task tagging needs --arch crf_tagger")
        core = task.blueprint.transformer(cfg.dropout)
        # A pointer model sees few of the embeddings in training, and they are a quarter of its weights.
        core.embedding.requires_grad_(not task.blueprint.points)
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


@dataclass
class TaggerConfig(FairseqDataclass):
    dropout: float = field(default=0.4, metadata={"help": "dropout probability before the linear layer"})
    encoder_dropout: float = field(default=0.1, metadata={"help": "dropout probability inside a BERT or RoBERTa"})
    head_rate: float = field(default=100.0, metadata={"help": "the linear layer and the CRF learn this much faster"})


@register_model("crf_tagger", dataclass=TaggerConfig)
class TaggerModel(BaseFairseqModel):
    def __init__(self, core: Tagger, head_rate: float) -> None:
        super().__init__()
        self.core = core
        for parameter in (*core.linear.parameters(), *core.crf.parameters()):
            parameter.rate = head_rate  # type: ignore[attr-defined]

    @classmethod
    def build_model(cls, cfg: TaggerConfig, task: "ExtractionTask") -> "TaggerModel":
        if not task.blueprint.tags:
            raise SetieError("--arch crf_tagger needs --task tagging, and data prepared with --target bio")
        return cls(task.blueprint.tagger(cfg.dropout, cfg.encoder_dropout), cfg.head_rate)

    def load_first_weights(self, task: "ExtractionTask") -> None:
        if task.run.optimizer._name != "fused_adamw" and task.run.model.head_rate != 1:
            raise SetieError("only the default optimizer gives the head its own rate; with another, pass --head-rate 1")
        assert task.data.backbone is not None
        self.core.encoder.load_state_dict(pretrained.encoder_weights(task.data.backbone, self.core.shape))

    def forward(self, *inputs: object) -> Tensor:
        return self.core(*inputs)
