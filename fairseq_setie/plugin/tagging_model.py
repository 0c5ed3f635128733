"""`--arch crf_tagger`."""

from dataclasses import dataclass
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import Tensor

from ..errors import SetieError
from ..models.tagger.kind import TaggerKind
from ..models.tagger.model import Sentences
from ..models.weights import set_rate
from .model import AVERAGE_HELP, TrainedModel
from .options import option
from .task import ExtractionTask


@dataclass
class TaggerConfig(FairseqDataclass):
    dropout: float = option(0.4, "dropout probability before the linear layer")
    encoder_dropout: float = option(0.1, "dropout probability inside a BERT or RoBERTa")
    head_rate: float = option(100.0, "the linear layer and the CRF learn this many times as fast")
    average: float = option(0.15, AVERAGE_HELP)
    train_embeddings: bool = option(False, "train the token embeddings too, as the paper does")


@register_model("crf_tagger", dataclass=TaggerConfig)
class TaggerModel(TrainedModel):
    """In training, two copies of the tagger: `learner` is trained, and `core` is the running mean of its weights.

    The mean is what is validated and exported, since weights never settle at a constant learning rate.
    """

    def __init__(self, cfg: TaggerConfig, core: Any) -> None:
        super().__init__()
        self.cfg, self.core, self.average = cfg, core, cfg.average
        set_rate(core.head_parameters(), cfg.head_rate)

    @classmethod
    def build_model(cls, cfg: TaggerConfig, task: "ExtractionTask") -> TaggerModel:
        core = TaggerKind().build(task.config, cfg.dropout, cfg.encoder_dropout)
        return cls(cfg, core.requires_grad_() if cfg.train_embeddings else core)

    def begin_training(self, task: "ExtractionTask") -> None:
        if task.run.optimizer._name != "fused_adamw" and self.cfg.head_rate != 1:
            raise SetieError("only the default optimizer gives the head its own rate; with another, pass --head-rate 1")
        assert task.data.backbone is not None
        task.config.kind.initialise(self.core, task.config, task.data.backbone)
        self.policy.encoder.load_state_dict(self.core.encoder.state_dict())

    def forward(self, sentences: Sentences, tags: Tensor) -> tuple[Tensor, Tensor]:
        """Each subword's log-probabilities [T, tags], and the CRF's log-likelihood [S] of the words' `tags`."""
        tagger, words = self.policy if self.training else self.core, sentences.words
        log_probs = tagger(sentences)
        return log_probs, tagger.crf.log_likelihood(sentences.of_words(log_probs), words.pad(tags), words.mask)
