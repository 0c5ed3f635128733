"""The model, and the batch that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ...compute.kernels import Dropout
from ...compute.packing import Movable, Packing, Sources
from ...text.sources import Source
from ..backbones.architecture import Architecture
from ..backbones.encoders import build_encoder
from ..engines.pytorch import TorchEngine
from .crf import CRF
from .graphs import tag_inputs


@dataclass(frozen=True)
class Sentences(Movable):
    """Sources, and which of their subwords get a tag: the first of each word, and none of the context."""

    sources: Sources
    in_context: Tensor
    """[T] Whether a subword belongs to a retrieved passage."""
    firsts: Tensor
    """[words] Indices into the subwords."""
    words: Packing
    links: Tensor
    """[links, 2] A first subword, and the same word's in the title of a passage."""

    @classmethod
    def of(cls, sources: Sequence[Source]) -> Sentences:
        return cls.of_inputs(*map(torch.from_numpy, tag_inputs(sources)))

    @classmethod
    def of_inputs(cls, *inputs: Tensor) -> Sentences:
        """From those of the graph `TAG`."""
        ids, in_context, cells, mask, firsts, word_cells, word_mask, links = inputs
        return cls(Sources(ids, Packing.on(cells, mask)), in_context, firsts, Packing.on(word_cells, word_mask), links)

    def of_words(self, rows: Tensor) -> Tensor:
        """[S, W, …] The `rows` [T, …] of each word's first subword, padded."""
        return self.words.pad(rows.index_select(0, self.firsts))


class Tagger(TorchEngine):
    """Its token embeddings stay frozen: training sees few of them, and they are up to half of the weights."""

    def __init__(
        self, architecture: Architecture, labels: int, linked: bool, dropout: float = 0.0, encoder_dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.encoder = build_encoder(architecture, encoder_dropout)
        self.dropout, self.linear, self.crf = (
            Dropout(dropout),
            nn.Linear(architecture.width, 1 + 2 * labels),
            CRF(labels),
        )
        self.link = nn.Parameter(torch.zeros_like(self.linear.weight)) if linked else None

    def head_parameters(self) -> list[nn.Parameter]:
        return [each for name, each in self.named_parameters() if not name.startswith("encoder.")]

    def forward(self, sentences: Sentences) -> Tensor:
        """[T, tags] The log-probability of each tag at each subword, in fp32."""
        states = self.dropout(self.encoder(sentences.sources, sentences.in_context))
        with torch.autocast(self.device.type, enabled=False):
            logits = self.linear(states := states.float())
            if self.link is not None:
                words, titles = sentences.links.unbind(1)
                logits = logits.index_add(0, words, states.index_select(0, titles) @ self.link.T)
            return logits.log_softmax(1)

    def tag(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The graph `TAG`: the CRF's scores [S, W, tags] and its transitions."""
        sentences = Sentences.of_inputs(*inputs)
        return self.crf.scores(sentences.of_words(self(sentences)), sentences.words.mask)
