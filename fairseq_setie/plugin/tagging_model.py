"""`--arch crf_tagger`."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import Tensor

from ..compute.private_ops import lerp_all_
from ..errors import SetieError
from ..models.tagger.kind import TaggerKind
from ..models.tagger.model import Sentences
from ..models.weights import set_rate
from .model import TrainedModel
from .options import option
from .task import ExtractionTask


@dataclass
class TaggerConfig(FairseqDataclass):
    dropout: float = option(0.4, "dropout probability before the linear layer")
    encoder_dropout: float = option(0.1, "dropout probability inside a BERT or RoBERTa")
    head_rate: float = option(100.0, "the linear layer and the CRF learn this many times as fast")
    average: float = option(0.15, "the weights that are kept are a mean over about this share of the latest updates")
    train_embeddings: bool = option(False, "train the token embeddings too, as the paper does")


@register_model("crf_tagger", dataclass=TaggerConfig)
class TaggerModel(TrainedModel):
    """Two copies of the tagger: `learner` is trained, and `core` is the running mean of its weights.

    The mean is what is validated and exported, since weights never settle at a constant learning rate.
    """

    def __init__(self, cfg: TaggerConfig, core: Any) -> None:
        super().__init__()
        frozen = {id(each): each for each in core.parameters() if not each.requires_grad}
        self.cfg, self.learner, self.core = cfg, deepcopy(core, frozen), core.requires_grad_(False)
        set_rate(self.learner.head_parameters(), cfg.head_rate)

    @classmethod
    def build_model(cls, cfg: TaggerConfig, task: ExtractionTask) -> "TaggerModel":
        if not 0 <= cfg.average <= 1:
            raise SetieError(f"--average must be from 0 to 1, not {cfg.average}")
        core = TaggerKind().build(task.config, cfg.dropout, cfg.encoder_dropout)
        return cls(cfg, core.requires_grad_() if cfg.train_embeddings else core)

    def load_first_weights(self, task: ExtractionTask) -> None:
        if task.run.optimizer._name != "fused_adamw" and self.cfg.head_rate != 1:
            raise SetieError("only the default optimizer gives the head its own rate; with another, pass --head-rate 1")
        assert task.data.backbone is not None
        task.config.kind.initialise(self.core, task.config, task.data.backbone)
        self.learner.encoder.load_state_dict(self.core.encoder.state_dict())

    def forward(self, sentences: Sentences, tags: Tensor) -> tuple[Tensor, Tensor]:
        """Each subword's log-probabilities [T, tags], and the CRF's log-likelihood [S] of the words' `tags`."""
        tagger, words = self.learner if self.training else self.core, sentences.words
        log_probs = tagger(sentences)
        return log_probs, tagger.crf.log_likelihood(sentences.of_words(log_probs), words.pad(tags), words.mask)

    @torch.no_grad()
    def after_update(self, earlier_updates: int) -> None:
        pairs = zip(self.core.parameters(), self.learner.parameters(), strict=True)
        means, latest = zip(*(pair for pair in pairs if pair[1].requires_grad), strict=True)
        lerp_all_(means, latest, 1 / (1 + self.cfg.average * earlier_updates))
