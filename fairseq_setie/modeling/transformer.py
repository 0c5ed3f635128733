"""The encoder-decoder. It encodes each source once, and decodes each node of its prefix tree once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .architecture import Architecture
from .batches import Batch, Nodes, Packing, Sources
from .heads import PointerHead, VocabularyHead
from .layers import Cache, Layer, View
from .stacks import Stack, hiding


@dataclass
class Encoded:
    views: list[View]
    """The sources, as each decoder layer sees them."""
    tables: list[Tensor]
    """The sources, as the head sees them."""
    states: Tensor


class Transformer(nn.Module):
    """Its weights start uninitialised. With `symbols` it is a pointer model; without, it writes text."""

    def __init__(self, shape: Architecture, vocabulary: int, symbols: int | None, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = nn.Parameter(torch.empty(vocabulary, shape.width))
        self.encoder = Stack(shape, dropout, is_decoder=False)
        self.decoder = Stack(shape, dropout, is_decoder=True)
        self.tags = nn.Parameter(torch.zeros(9, shape.width))
        self.head = (
            VocabularyHead(shape, vocabulary) if symbols is None else PointerHead(shape, symbols, 0.3 if dropout else 0)
        )

    def forward(self, batch: Batch) -> Tensor:
        batch = batch.to(self.embedding.device)
        log_probs = self.decode(encoded := self.encode(batch.sources), batch.nodes).log_softmax(-1, dtype=torch.float32)
        cells = batch.paths * log_probs.size(1) + batch.targets
        chosen = log_probs.flatten().gather(0, cells.flatten()).view_as(cells).masked_fill(~batch.filled, 0)
        return (chosen, F.linear(encoded.states, self.tags).float() - 2.5) if self.training else chosen

    def encode(self, sources: Sources) -> Encoded:
        packing = sources.packing
        x = F.embedding(sources.ids, self.embedding) * self.shape.embedding_scale
        states = self.encoder(x, packing.columns, packing, packing.filled[:, None])
        bias = hiding(packing.filled)[:, None, None]
        views = [View(bias, cast(Layer, layer).cross.memory(states, packing)) for layer in self.decoder.layers]
        return Encoded(views, self.head.tables(self.embedding, sources, states), states)

    def decode(
        self,
        encoded: Encoded,
        nodes: Nodes,
        among: Tensor | None = None,
        key_depths: Tensor | None = None,
        caches: Sequence[Cache] | None = None,
    ) -> Tensor:
        """The logits that follow each node."""
        x = self.head.embed(self.embedding, nodes, encoded.tables) * self.shape.embedding_scale
        sees = nodes.packing.pad(nodes.sees)
        states = self.decoder(x, nodes.depths, nodes.packing, sees, key_depths, encoded.views, caches)
        return self.head.logits(self.embedding, states, nodes, encoded.tables, among)

    def stepper(self, sources: Sequence[Sequence[int]]) -> "TreeStepper":
        return TreeStepper(self, sources)


class TreeStepper:
    """Grows each source's prefix tree by a level at a time. Beams share their ancestors' keys and values."""

    def __init__(self, model: Transformer, sources: Sequence[Sequence[int]]) -> None:
        self.model, self.device = model, model.embedding.device
        self.encoded = model.encode(Sources.of(sources).to(self.device))
        self.caches = [Cache() for _ in model.decoder.layers]
        self.held = np.arange(len(sources))
        """The sources that the caches still have room for."""
        self.sees = np.zeros((len(sources), 0), dtype=bool)
        """[rows, keys] The ancestors of each row, among the cached keys of its source."""
        self.depth, self.key_depths = 0, np.zeros((len(sources), 0), dtype=np.int64)

    def step(self, owners: Sequence[int], parents: Sequence[int], ids: Sequence[int], among: Tensor | None) -> Tensor:
        self.sees = self.sees[parents]
        self._forget(np.array(owners))
        packing = Packing.of(np.bincount(self.held.searchsorted(owners), minlength=len(self.held)).tolist())
        self.sees = np.hstack([self.sees, np.eye(packing.filled.size(1), dtype=bool)[packing.columns.numpy()]])
        self.key_depths = np.hstack([self.key_depths, np.full(packing.filled.shape, self.depth)])
        nodes = Nodes(torch.tensor(ids), torch.full((len(ids),), self.depth), torch.from_numpy(self.sees), packing)
        self.depth += 1
        among = None if among is None else among.to(self.device, non_blocking=True)
        return self.model.decode(self.encoded, nodes.to(self.device), among, self._moved(self.key_depths), self.caches)

    def _forget(self, owners: np.ndarray) -> None:
        """Drop the finished sources, and the nodes that no row descends from, once that repays the copying."""
        held, firsts, rows = np.unique(owners, return_index=True, return_inverse=True)
        live = np.logical_or.reduceat(self.sees, firsts)
        width = live.sum(1).max()
        if len(held) > 0.7 * len(self.held) and live.shape[1] <= 2 * width + 16:
            return
        sources, keys = self.held.searchsorted(held), np.argsort(~live, kind="stable")[:, :width]
        self.sees, self.key_depths = (
            np.take_along_axis(self.sees, keys[rows], 1),
            self.key_depths[sources[:, None], keys],
        )
        kept, kept_keys = self._moved(sources), self._moved(keys)
        for cache in self.caches:
            cache.keep(kept, kept_keys)
        if len(held) < len(self.held):
            self.held, self.encoded.tables = held, [table[kept] for table in self.encoded.tables]
            for view in self.encoded.views:
                assert view.memory is not None
                view.bias, view.memory = view.bias[kept], view.memory[:, kept]

    def _moved(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)
