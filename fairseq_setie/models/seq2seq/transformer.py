"""The encoder-decoder. It encodes each source once, and decodes each node of its prefix tree once."""

from collections.abc import Sequence
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...compute.packing import Sources
from ..backbones.architecture import Architecture
from ..backbones.layers import Layer, View
from ..backbones.stacks import Stack, hiding
from .batches import Batch, Nodes
from .heads import PointerHead, VocabularyHead
from .stepper import TreeStepper


class Transformer(nn.Module):
    """Its weights start uninitialised. With `symbols` it is a pointer model; without, it writes text."""

    def __init__(self, architecture: Architecture, vocabulary: int, symbols: int | None, dropout: float = 0.0) -> None:
        super().__init__()
        self.architecture = architecture
        self.embedding = nn.Parameter(torch.empty(vocabulary, architecture.width))
        self.encoder = Stack(architecture, dropout, is_decoder=False)
        self.decoder = Stack(architecture, dropout, is_decoder=True)
        self.head = (
            VocabularyHead(architecture, vocabulary)
            if symbols is None
            else PointerHead(architecture, symbols, 0.3 if dropout else 0)
        )

    def forward(self, batch: Batch) -> Tensor:
        batch = batch.to(self.embedding.device)
        log_probs = self.logits(batch.sources, batch.nodes).log_softmax(-1, dtype=torch.float32)
        cells = batch.paths * log_probs.size(1) + batch.targets
        return log_probs.flatten().gather(0, cells.flatten()).view_as(cells).masked_fill(~batch.mask, 0)

    def states(self, sources: Sources) -> Tensor:
        """[T, D] The encoder's output."""
        x = F.embedding(sources.ids, self.embedding) * self.architecture.embedding_scale
        return self.encoder(x, sources.packing.columns, sources.packing, sources.packing.mask[:, None])

    def logits(self, sources: Sources, nodes: Nodes) -> Tensor:
        """Those that follow each node."""
        states, bias = self.states(sources), hiding(sources.packing.mask)[:, None, None]
        attentions = (cast(Layer, layer).cross for layer in self.decoder.layers)
        views = [View(nodes.packing, bias, each.split(each.memory(states), sources.packing)) for each in attentions]
        tables = self.head.tables(self.embedding, sources, states)
        x = self.head.embed(self.embedding, nodes.ids, nodes.packing, tables) * self.architecture.embedding_scale
        decoded = self.decoder(x, nodes.depths, nodes.shelves, nodes.shelves.pad(nodes.sees), views)
        return self.head.logits(self.embedding, decoded, nodes.packing, tables)

    def stepper(self, sources: Sequence[Sequence[int]]) -> TreeStepper:
        return TreeStepper(self, sources)
