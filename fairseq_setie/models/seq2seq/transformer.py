"""The encoder-decoder. It encodes each source once, and decodes each node of its prefix tree once."""

from collections.abc import Sequence
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...compute.packing import Sources
from ..backbones.architecture import Architecture
from ..backbones.encoders import Encoder, build_encoder
from ..backbones.layers import Layer, View
from ..backbones.stacks import Stack, mask_bias
from ..backbones.table import family_of
from .batches import Batch, Nodes
from .heads import PointerHead, VocabularyHead
from .stepper import TreeStepper


class Transformer(nn.Module):
    """Its weights start uninitialised. With `symbols` it is a pointer model; without, it writes text."""

    def __init__(self, architecture: Architecture, vocabulary: int, symbols: int | None, dropout: float = 0.0) -> None:
        super().__init__()
        self.architecture = architecture
        family = family_of(architecture)
        self.encoder: Stack | Encoder
        if family.packed:  # the encoder and the decoder share an embedding
            self.embedding = nn.Parameter(torch.empty(vocabulary, architecture.width))
            self.encoder = Stack(architecture, family.layout, dropout, is_decoder=False)
        else:
            self.encoder = build_encoder(architecture, dropout)
        self.decoder = Stack(architecture, family.layout, dropout, is_decoder=True)
        self.head = (
            VocabularyHead(architecture, vocabulary)
            if symbols is None
            else PointerHead(architecture, symbols, 0.3 if dropout else 0)
        )

    @property
    def token_embedding(self) -> Tensor:
        """[vocabulary, width] The model's own, or that of its `Encoder`."""
        return self.embedding if isinstance(self.encoder, Stack) else self.encoder.token_embedding

    def forward(self, batch: Batch) -> Tensor:
        """[O, L] The log-probability of each target id in fp32, and 0 for padding."""
        batch = batch.to(self.token_embedding.device)
        log_probs = self.logits(batch.sources, batch.nodes).log_softmax(-1, dtype=torch.float32)
        cells = batch.paths * log_probs.size(1) + batch.targets
        return log_probs.flatten().gather(0, cells.flatten()).view_as(cells).masked_fill(~batch.mask, 0)

    def states(self, sources: Sources) -> Tensor:
        """[T, D] The encoder's output."""
        if not isinstance(self.encoder, Stack):
            return self.encoder(sources)
        x = F.embedding(sources.ids, self.embedding) * self.architecture.embedding_scale
        return self.encoder.encode(x, sources.packing)

    def logits(self, sources: Sources, nodes: Nodes) -> Tensor:
        """[N, ids] The logits of the next id, after the prefix that each node stands for."""
        states, bias = self.states(sources), mask_bias(sources.packing.mask)[:, None, None]
        attentions = (cast(Layer, layer).cross for layer in self.decoder.layers)
        views = [View(nodes.packing, bias, each.split(each.memory(states), sources.packing)) for each in attentions]
        embedding = self.token_embedding
        tables = self.head.tables(embedding, sources, states)
        x = self.head.embed(embedding, nodes.ids, nodes.packing, tables) * self.architecture.embedding_scale
        decoded = self.decoder(x, nodes.depths, nodes.shelves, nodes.shelves.pad(nodes.mask), views)
        return self.head.logits(embedding, decoded, nodes.packing, tables)

    def stepper(self, sources: Sequence[Sequence[int]]) -> TreeStepper:
        """Encode `sources`, for a search to decode them step by step."""
        return TreeStepper(self, sources)
