"""Decoding a level of the prefix trees at a time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np
import torch
from torch import Tensor

from ...compute.grids import batched
from ...compute.packing import Packing, Sources, moved
from ..backbones.layers import Layer, Lookup
from ..backbones.stacks import mask_bias

if TYPE_CHECKING:
    from .transformer import Transformer

_CPU_TOKENS = 1024
"""A CPU encodes this many at a time, so that they stay in its cache."""
_FIRST_ROOM = 32
"""Entries for each source that the caches start with."""


class TreeStepper:
    """A row looks up the keys and values of its source and its ancestors, so no cache is reordered or compacted."""

    def __init__(self, model: Transformer, sources: Sequence[Sequence[int]]) -> None:
        self.model, self.embedding, self.device = model, model.token_embedding, model.token_embedding.device
        packed = Sources.of(sources).to(self.device)
        most = _CPU_TOKENS if self.device.type == "cpu" else None
        parts = batched(range(len(sources)), lambda index: len(sources[index]), None, most)
        states = torch.cat([model.states(Sources.of([sources[at] for at in part]).to(self.device)) for part in parts])
        self.tables = model.head.tables(self.embedding, packed, states)
        self.memories = [cast(Layer, layer).cross.memory(states).float() for layer in model.decoder.layers]
        """For each layer, the keys and values of the source tokens. `caches` holds those of the nodes."""
        self.caches = [memory.new_empty(_FIRST_ROOM * len(sources), memory.size(1)) for memory in self.memories]
        self.tokens = self._cells(packed.packing.pad(torch.arange(len(states), device=self.device)))
        self.bias = mask_bias(packed.packing.mask)[:, None]
        self.paths = np.empty((len(sources), 0), dtype=np.int64)
        """[rows, depth] The entries of the caches that hold each row's ancestors."""

    def step(
        self, owners: Sequence[int], parents: Sequence[int], ids: Sequence[int], allowed_ids: Tensor | None
    ) -> Tensor:
        """The next logits of each new row, which extends the row `parents[i]` of source `owners[i]` by `ids[i]`."""
        model, depth = self.model, self.paths.shape[1]
        packing = Packing.of(np.bincount(owners, minlength=len(self.tokens)).tolist()).to(self.device)
        paths = moved(torch.from_numpy(self._grown(parents)), self.device)
        bias = None
        if model.decoder.layout.relative_positions:
            bias = model.decoder.relative_bias(torch.arange(-depth, 1, device=self.device)[None, None])[:, :, 0]
        cells, slots = self._cells(paths), paths[:, -1]
        own = [Lookup(cache, cells, bias, slots) for cache in self.caches]
        cells, bias = self.tokens[packing.owners], self.bias[packing.owners]
        sources = [Lookup(memory, cells, bias) for memory in self.memories]

        x = model.head.embed(self.embedding, moved(torch.tensor(ids), self.device), packing, self.tables)
        depths = torch.full_like(slots, depth)
        states = model.decoder.run(x * model.architecture.embedding_scale, depths, own, sources)
        allowed_ids = None if allowed_ids is None else moved(allowed_ids, self.device)
        return model.head.logits(self.embedding, states, packing, self.tables, allowed_ids)

    def _grown(self, parents: Sequence[int]) -> np.ndarray:
        """The paths of the new rows. Each ends in an entry that no row descends from any more."""
        paths = self.paths.take(parents, 0)
        while len(free := np.flatnonzero(np.bincount(paths.ravel(), minlength=len(self.caches[0])) == 0)) < len(paths):
            self.caches = [torch.cat([cache, torch.empty_like(cache)]) for cache in self.caches]
        self.paths = np.column_stack([paths, free[: len(paths)]])
        return self.paths

    def _cells(self, entries: Tensor) -> Tensor:
        """[rows, H, keys] The `Lookup.cells` of these `entries` [rows, keys] of a table."""
        heads = self.model.architecture.heads
        return entries[:, None] * (2 * heads) + torch.arange(heads, device=self.device)[:, None]
