"""Heads: how the decoder reads a target id, and how it scores the next one.

A head may first prepare `tables` from the encoded sources.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .architecture import Architecture
from .batches import START, Packing, Sources
from .kernels import Dropout, Linear, dots, linear
from .stacks import hiding


class PointerHead(nn.Module):
    """One softmax over the symbols and the source positions (after Yan et al. 2021)."""

    def __init__(self, shape: Architecture, symbols: int, dropout: float) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.symbols = nn.Parameter(torch.empty(symbols, width))
        self.distances = nn.Parameter(torch.zeros(34, width), requires_grad=False)
        first, second = Linear(width, width), Linear(width, width)
        for layer in first, second:  # no backbone has their weights
            nn.Linear.reset_parameters(layer)
        self.mlp = nn.Sequential(first, Dropout(dropout), nn.ReLU(), second)

    def tables(self, embedding: Tensor, sources: Sources, states: Tensor) -> list[Tensor]:
        """What the decoder reads after each id, the id's key, and a bias [S, T] against padding.

        The first two are [1 + symbols + S · T, D]: START, the symbols, and the positions of each source.
        """
        tokens, packing = F.embedding(sources.ids, embedding), sources.packing
        # The encoder's state, at the scale of the embedding, tells one occurrence of a word from another.
        contextual = F.normalize(states, dim=1) * tokens.norm(dim=1, keepdim=True)
        inputs, keys = (tokens + contextual) * 0.7, (self.mlp(states) + tokens) / 2 + contextual / 2
        fixed = embedding[self.shape.start_id, None], self.symbols
        tables = (torch.cat([*fixed, packing.pad(rows).flatten(0, 1)]) for rows in (inputs, keys))
        return [*tables, hiding(packing.filled)]

    def embed(self, embedding: Tensor, ids: Tensor, packing: Packing, tables: list[Tensor]) -> Tensor:
        """[N, D]"""
        return F.embedding(self._rows(ids, packing.owners, tables), tables[0])

    def logits(
        self, embedding, states, packing, tables, ids, among=None
    ) -> Tensor:
        """[N, symbols + T], or those that `among` [N, options] names. In fp32, which costs little here."""
        _, keys, bias = tables
        with torch.autocast(states.device.type, enabled=False):
            states = states * (self.shape.width**-0.5 if self.shape.is_t5 else 1.0)
            n, last = len(self.symbols), ids[:, None]
            options = torch.arange(n + bias.size(1))[None] if among is None else among
            offsets = ((options - last).clamp(-16, 16) + 16).masked_fill(last < n, 33)
            near = F.linear(states, self.distances).gather(1, offsets) * (options >= n)
            if among is not None:
                return near + dots(states, keys, self._rows(among, packing.owners[:, None], tables))
            keys = keys[1 + len(self.symbols) :].unflatten(0, bias.shape)
            positions = packing.pack(torch.baddbmm(bias[:, None], packing.pad(states), keys.mT))
            return near + torch.cat([F.linear(states, self.symbols), positions], 1)

    def _rows(self, ids: Tensor, owners: Tensor, tables: list[Tensor]) -> Tensor:
        return ids - START + (ids >= len(self.symbols)) * (owners * tables[2].size(1))


class VocabularyHead(nn.Module):
    """The backbone's own softmax, for text targets."""

    def __init__(self, shape: Architecture, size: int) -> None:
        super().__init__()
        self.shape = shape
        self.weight = None if shape.tied else nn.Parameter(torch.empty(size, shape.width))
        self.bias = nn.Buffer(torch.zeros(size))

    def tables(self, embedding: Tensor, sources: Sources, states: Tensor) -> list[Tensor]:
        return []

    def embed(self, embedding: Tensor, ids: Tensor, packing: Packing, tables: list[Tensor]) -> Tensor:
        return F.embedding(ids.masked_fill(ids == START, self.shape.start_id), embedding)

    def logits(
        self, embedding, states, packing, tables, ids, among=None
    ) -> Tensor:
        """[N, vocabulary], or those that `among` [N, options] names, without computing the rest."""
        weight, states = embedding if self.weight is None else self.weight, states * self.shape.output_scale
        return linear(states, weight, self.bias) if among is None else dots(states, weight, among) + self.bias[among]
