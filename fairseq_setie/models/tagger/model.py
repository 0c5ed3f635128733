"""The model, and the batch that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ...compute.kernels import Dropout
from ...compute.packing import Movable, Packing, Sources
from ...text.sources import Source
from ..backbones.architecture import Architecture
from ..backbones.encoders import build_encoder
from .crf import CRF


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
    def of(cls, sources: Sequence[Source]) -> "Sentences":
        packed = Sources.of([source.ids for source in sources])
        words = Packing.of([len(source.starts) for source in sources])
        sizes, own = np.array([(len(source.ids), source.own) for source in sources]).T
        placed = list(zip(sources, (sizes.cumsum() - sizes).tolist(), strict=True))
        firsts = [offset + position for source, offset in placed for position in source.starts]
        links = [offset + position for source, offset in placed for link in source.links.items() for position in link]
        in_context = packed.packing.columns >= torch.from_numpy(own)[packed.packing.owners]
        return cls(packed, in_context, torch.tensor(firsts), words, torch.tensor(links, dtype=torch.long).view(-1, 2))

    def of_words(self, rows: Tensor) -> Tensor:
        """[S, W, …] The `rows` [T, …] of each word's first subword, padded."""
        return self.words.pad(rows.index_select(0, self.firsts))


class Tagger(nn.Module):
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

    @property
    def device(self) -> torch.device:
        return self.linear.weight.device

    def forward(self, sentences: Sentences) -> Tensor:
        """[T, tags] The log-probability of each tag at each subword, in fp32."""
        states = self.dropout(self.encoder(sentences.sources, sentences.in_context))
        with torch.autocast(self.device.type, enabled=False):
            logits = self.linear(states := states.float())
            if self.link is not None:
                words, titles = sentences.links.unbind(1)
                logits = logits.index_add(0, words, states.index_select(0, titles) @ self.link.T)
            return logits.log_softmax(1)
