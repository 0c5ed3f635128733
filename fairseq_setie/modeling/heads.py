"""Heads: how the decoder reads a target id, and how it scores the next one.

A head may first prepare `tables`, each [S, T, …], from the encoded sources.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .architecture import Architecture
from .batches import START, Nodes, Sources
from .kernels import Dropout
from .stacks import hiding


class PointerHead(nn.Module):
    """One softmax over the symbols and the source positions (after Yan et al. 2021)."""

    def __init__(self, shape: Architecture, symbols: int, dropout: float) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.symbols = nn.Parameter(torch.empty(symbols, width))
        self.distances = nn.Parameter(torch.zeros(34, width), requires_grad=False)
        self.mlp = nn.Sequential(nn.Linear(width, width), Dropout(dropout), nn.ReLU(), nn.Linear(width, width))

    def tables(self, embedding: Tensor, sources: Sources, states: Tensor) -> list[Tensor]:
        """For each position: what the decoder reads after pointing at it, its key, and a bias against padding."""
        tokens, packing = F.embedding(sources.ids, embedding), sources.packing
        # The encoder's state, at the scale of the embedding, tells one occurrence of a word from another.
        contextual = F.normalize(states, dim=1) * tokens.norm(dim=1, keepdim=True)
        inputs, keys = (tokens + contextual) * 0.7, (self.mlp(states) + tokens) / 2 + contextual / 2
        return [packing.pad(inputs), packing.pad(keys), hiding(packing.filled)]

    def embed(self, embedding: Tensor, nodes: Nodes, tables: list[Tensor]) -> Tensor:
        """[N, D]"""
        fixed = torch.cat([embedding[self.shape.start_id, None], self.symbols])
        ids = nodes.ids - START
        cells = nodes.packing.owners * tables[0].size(1) + ids - len(fixed)
        rows = torch.where(ids < len(fixed), ids, len(fixed) + cells)
        return F.embedding(rows, torch.cat([fixed, tables[0].flatten(0, 1)]))

    def logits(
        self, embedding: Tensor, states: Tensor, nodes: Nodes, tables: list[Tensor], among: Tensor | None
    ) -> Tensor:
        """[N, symbols + T], or those that `among` [N, options] names. In fp32, which costs little here."""
        _, keys, bias = tables
        with torch.autocast(states.device.type, enabled=False):
            states = states * (self.shape.width**-0.5 if self.shape.is_t5 else 1.0)
            positions = nodes.packing.pack(torch.baddbmm(bias[:, None], nodes.packing.pad(states), keys.mT))
            last = (nodes.ids - len(self.symbols))[:, None]
            offsets = (torch.arange(positions.size(1), device=last.device) - last).clamp(-16, 16) + 16
            positions = positions + F.linear(states, self.distances).gather(1, offsets.masked_fill(last < 0, 33))
            logits = torch.cat([F.linear(states, self.symbols), positions], 1)
        return logits if among is None else logits.gather(1, among)


class VocabularyHead(nn.Module):
    """The backbone's own softmax, for text targets."""

    def __init__(self, shape: Architecture, size: int) -> None:
        super().__init__()
        self.shape = shape
        self.weight = None if shape.tied else nn.Parameter(torch.empty(size, shape.width))
        self.bias = nn.Buffer(torch.zeros(size))

    def tables(self, embedding: Tensor, sources: Sources, states: Tensor) -> list[Tensor]:
        return []

    def embed(self, embedding: Tensor, nodes: Nodes, tables: list[Tensor]) -> Tensor:
        return F.embedding(nodes.ids.masked_fill(nodes.ids == START, self.shape.start_id), embedding)

    def logits(
        self, embedding: Tensor, states: Tensor, nodes: Nodes, tables: list[Tensor], among: Tensor | None
    ) -> Tensor:
        """[N, vocabulary], or those that `among` [N, options] names, without computing the rest."""
        weight, states = embedding if self.weight is None else self.weight, states * self.shape.output_scale
        if among is None:
            return F.linear(states, weight, self.bias)
        needed, where = among.unique(return_inverse=True)
        return F.linear(states, weight[needed], self.bias[needed]).gather(1, where)
