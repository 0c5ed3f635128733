"""The model, and the batch that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ..modeling.architecture import Architecture
from ..modeling.batches import Movable, Packing, Sources
from ..modeling.kernels import Dropout
from ..sources import Source
from .crf import CRF
from .encoders import PackedEncoder, PaddedEncoder


@dataclass(frozen=True)
class Sentences(Movable):
    """Sources, and which of their subwords get a tag: the first of each word, and none of the context."""

    sources: Sources
    in_context: Tensor
    """[T]"""
    firsts: Tensor
    """[words] Indices into the subwords."""
    words: Packing

    @classmethod
    def of(cls, sources: Sequence[Source]) -> "Sentences":
        packed = Sources.of([source.ids for source in sources])
        words = Packing.of([len(source.starts) for source in sources])
        sizes, own = np.array([(len(source.ids), source.own) for source in sources]).T
        firsts = torch.from_numpy(sizes.cumsum() - sizes)[words.owners]
        firsts += torch.tensor([position for source in sources for position in source.starts])
        return cls(packed, packed.packing.columns >= torch.from_numpy(own)[packed.packing.owners], firsts, words)

    def of_words(self, rows: Tensor) -> Tensor:
        """[T, …] to [S, W, …]"""
        return self.words.pad(rows.index_select(0, self.firsts))


class Tagger(nn.Module):
    """Its token embeddings stay frozen: training sees few of them, and they are up to half of the weights."""

    def __init__(self, shape: Architecture, labels: int, dropout: float = 0.0, encoder_dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
        self.encoder = PaddedEncoder(shape) if shape.config else PackedEncoder(shape, encoder_dropout)
        self.dropout, self.linear, self.crf = Dropout(dropout), nn.Linear(shape.width, 1 + 2 * labels), CRF(labels)

    @property
    def device(self) -> torch.device:
        return self.linear.weight.device

    def forward(self, sentences: Sentences) -> Tensor:
        """[T, tags] The log-probability of each tag at each subword, in fp32."""
        states = self.dropout(self.encoder(sentences.sources, sentences.in_context))
        with torch.autocast(self.device.type, enabled=False):
            return self.linear(states.float()).log_softmax(1)
