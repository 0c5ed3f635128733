"""The encoder and the decoder: positions, masks, and a stack of layers."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...compute.kernels import Dropout
from ...compute.packing import Packing
from .architecture import Architecture
from .layers import Layer, Lookup, View, norm

_HIDDEN = -1e9
"""The bias of a key that must not be seen. It is finite, so that a padding query sees no NaN."""


def hiding(sees: Tensor) -> Tensor:
    return torch.where(sees, 0.0, _HIDDEN)


class Stack(nn.Module):
    def __init__(self, architecture: Architecture, dropout: float, is_decoder: bool) -> None:
        super().__init__()
        self.architecture, self.is_decoder = architecture, is_decoder
        depth = architecture.decoder_layers if is_decoder else architecture.encoder_layers
        self.layers = nn.ModuleList(Layer(architecture, dropout, is_decoder) for _ in range(depth))
        table = (
            (architecture.buckets, architecture.heads)
            if architecture.is_t5
            else (architecture.positions, architecture.width)
        )
        self.positions = nn.Parameter(torch.empty(table))
        self.norm, self.dropout = norm(architecture), Dropout(dropout)

    def forward(
        self, x: Tensor, positions: Tensor, packing: Packing, sees: Tensor, sources: Sequence[View] | None = None
    ) -> Tensor:
        """[rows, D] to [rows, D]. `sees` is [S, width or 1, width]."""
        bias = hiding(sees)[:, None]
        if self.architecture.is_t5:
            grid = packing.pad(positions)
            bias = bias + self.relative_bias(grid[:, None, :] - grid[:, :, None])
        return self.run(x, positions, [View(packing, bias)] * len(self.layers), sources)

    def run(
        self, x: Tensor, positions: Tensor, own: Sequence[View | Lookup], sources: Sequence[View | Lookup] | None
    ) -> Tensor:
        """[rows, D] to [rows, D], given what each layer may look at."""
        if not self.architecture.is_t5:
            # Anything beyond the last learnt position shares it, so that no set is too large.
            x = self.norm(x + F.embedding(positions.clamp(max=len(self.positions) - 1), self.positions))
        x = self.dropout(x)
        for index, layer in enumerate(self.layers):
            x = layer(x, own[index], sources and sources[index])
        return self.dropout(self.norm(x)) if self.architecture.is_t5 else x

    def relative_bias(self, offsets: Tensor) -> Tensor:
        """T5's buckets, exact nearby and logarithmic further off: [S, queries, keys] to [S, H, queries, keys]."""
        buckets = self.architecture.buckets if self.is_decoder else self.architecture.buckets // 2
        distances, exact = offsets.abs(), buckets // 2
        growth = (distances.clamp(min=exact) / exact).log() / math.log(self.architecture.positions / exact)
        far = (exact + (growth * (buckets - exact)).long()).clamp(max=buckets - 1)
        bucket = torch.where(distances < exact, distances, far)
        if not self.is_decoder:
            bucket = bucket + buckets * (offsets > 0)
        return F.embedding(bucket, self.positions).permute(0, 3, 1, 2).contiguous()
