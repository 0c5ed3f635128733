"""`--arch setie`: the model that the data's kind builds on a pretrained backbone."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model
from torch import Tensor, nn

from .. import storage
from ..errors import SetieError
from .options import option

if TYPE_CHECKING:
    from .task import ExtractionTask


@dataclass
class SetieConfig(FairseqDataclass):
    dropout: float = option(0.1, "dropout probability")
    start_from: Optional[str] = option(
        None, "a checkpoint or exported model to start from; its schema and target may differ"
    )


class TrainedModel(BaseFairseqModel):
    """What the task asks of every model. The weights that are exported are those of `core`."""

    core: Any

    @property
    def predictor(self) -> Any:
        """What the model's kind predicts with."""
        return self.core

    def load_first_weights(self, task: "ExtractionTask") -> None:
        """Called once, when training begins."""

    def after_update(self, earlier_updates: int) -> None:
        """Called after each step of the optimizer."""


@register_model("setie", dataclass=SetieConfig)
class SetieModel(TrainedModel):
    def __init__(self, cfg: SetieConfig, core: nn.Module) -> None:
        super().__init__()
        self.cfg, self.core = cfg, core

    @classmethod
    def build_model(cls, cfg: SetieConfig, task: "ExtractionTask") -> "SetieModel":
        return cls(cfg, task.config.kind.build(task.config, cfg.dropout))

    def load_first_weights(self, task: "ExtractionTask") -> None:
        config, backbone, earlier = task.config, task.data.backbone, None
        assert backbone is not None
        if self.cfg.start_from:
            stored = storage.load(Path(self.cfg.start_from))
            if (stored.config.kind, stored.config.architecture) != (config.kind, config.architecture):
                raise SetieError(f"{self.cfg.start_from} was not trained from {backbone}, as this data needs")
            earlier = stored.config, stored.weights
        config.kind.initialise(self.core, config, backbone, earlier)

    def forward(self, batch: Any) -> Tensor:
        return self.core(batch)
