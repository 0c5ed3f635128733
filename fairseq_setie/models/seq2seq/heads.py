"""Heads: how the decoder reads a target id, and how it scores the next one.

A head may first prepare `tables` from the encoded sources.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...compute.kernels import Dropout, Linear, dots, linear
from ...compute.packing import Packing, Sources
from ...decoding.search import START
from ..backbones.architecture import Architecture
from ..backbones.stacks import mask_bias
from ..backbones.table import family_of


class PointerHead(nn.Module):
    """One softmax over the symbols and the source positions (after Yan et al. 2021)."""

    def __init__(self, architecture: Architecture, symbols: int, dropout: float) -> None:
        super().__init__()
        self.architecture, width = architecture, architecture.width
        self.scale = width**-0.5 if family_of(architecture).layout.scaled_pointer else 1.0
        self.symbols = nn.Parameter(torch.empty(symbols, width))
        first, second = Linear(width, width), Linear(width, width)
        for layer in first, second:  # no backbone has their weights
            nn.Linear.reset_parameters(layer)
        self.mlp = nn.Sequential(first, Dropout(dropout), nn.ReLU(), second)

    def tables(self, embedding: Tensor, sources: Sources, states: Tensor) -> list[Tensor]:
        """What the decoder reads after each id, the id's key, and a bias [S, T] against padding.

        The first two are [1 + symbols + S · T, D]: START, the symbols, and the positions of each source.
        """
        tokens, packing = self.widened(F.embedding(sources.ids, embedding)), sources.packing
        # The encoder's state, at the scale of the embedding, tells one occurrence of a word from another.
        contextual = F.normalize(states, dim=1) * tokens.norm(dim=1, keepdim=True)
        inputs, keys = (tokens + contextual) * 0.7, (self.mlp(states) + tokens) / 2 + contextual / 2
        fixed = self.widened(embedding[self.architecture.start_id, None]), self.symbols
        tables = (torch.cat([*fixed, packing.pad(rows).flatten(0, 1)]) for rows in (inputs, keys))
        return [*tables, mask_bias(packing.mask)]

    def embed(self, embedding: Tensor, ids: Tensor, packing: Packing, tables: list[Tensor]) -> Tensor:
        """[N, D] The decoder's input for each of `ids`."""
        return F.embedding(self._rows(ids, packing.owners, tables), tables[0])

    def logits(
        self,
        embedding: Tensor,
        states: Tensor,
        packing: Packing,
        tables: list[Tensor],
        allowed_ids: Tensor | None = None,
    ) -> Tensor:
        """The fp32 logits of all ids [N, symbols + T], or only of `allowed_ids` [N, options]."""
        _, keys, bias = tables
        with torch.autocast(states.device.type, enabled=False):
            states = states * self.scale
            if allowed_ids is not None:
                return dots(states, keys, self._rows(allowed_ids, packing.owners[:, None], tables))
            keys = keys[1 + len(self.symbols) :].unflatten(0, bias.shape)
            positions = packing.pack(torch.baddbmm(bias[:, None], packing.pad(states), keys.mT))
            return torch.cat([F.linear(states, self.symbols), positions], 1)

    def widened(self, tokens: Tensor) -> Tensor:
        """[…, D] Token embeddings, padded with zeros if they are narrower than the model."""
        missing = self.architecture.width - tokens.size(-1)
        return F.pad(tokens, (0, missing)) if missing else tokens

    def _rows(self, ids: Tensor, owners: Tensor, tables: list[Tensor]) -> Tensor:
        """The rows of the tables for `ids`, where a position means one in the source that `owners` names."""
        return ids - START + (ids >= len(self.symbols)) * (owners * tables[2].size(1))


class VocabularyHead(nn.Module):
    """The backbone's own softmax, for text targets."""

    def __init__(self, architecture: Architecture, size: int) -> None:
        super().__init__()
        self.architecture = architecture
        self.weight = None if architecture.tied else nn.Parameter(torch.empty(size, architecture.width))
        self.bias = nn.Buffer(torch.zeros(size))

    def tables(self, embedding: Tensor, sources: Sources, states: Tensor) -> list[Tensor]:
        return []

    def embed(self, embedding: Tensor, ids: Tensor, packing: Packing, tables: list[Tensor]) -> Tensor:
        return F.embedding(ids.masked_fill(ids == START, self.architecture.start_id), embedding)

    def logits(
        self,
        embedding: Tensor,
        states: Tensor,
        packing: Packing,
        tables: list[Tensor],
        allowed_ids: Tensor | None = None,
    ) -> Tensor:
        """The logits of all ids [N, vocabulary], or only of `allowed_ids` [N, options]."""
        weight, states = embedding if self.weight is None else self.weight, states * self.architecture.output_scale
        return (
            linear(states, weight, self.bias)
            if allowed_ids is None
            else dots(states, weight, allowed_ids) + self.bias[allowed_ids]
        )
