"""The encoder and the decoder: positions, masks, and a stack of layers."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...compute.kernels import Dropout
from ...compute.packing import Packing
from .architecture import Architecture
from .family import Layout
from .layers import Layer, Lookup, View, norm

_MASKED = -1e9
"""The bias of a masked key. It is finite, so that a padding query gets no NaN."""


def mask_bias(mask: Tensor) -> Tensor:
    """What to add to scores so that a softmax ignores those where `mask` is false."""
    return torch.where(mask, 0.0, _MASKED)


class Stack(nn.Module):
    """An encoder or a decoder without its token embedding. Its weights start uninitialised."""

    def __init__(self, architecture: Architecture, layout: Layout, dropout: float, is_decoder: bool) -> None:
        super().__init__()
        self.architecture, self.layout, self.is_decoder = architecture, layout, is_decoder
        depth = architecture.decoder_layers if is_decoder else architecture.encoder_layers
        self.layers = nn.ModuleList(Layer(architecture, layout, dropout, is_decoder) for _ in range(depth))
        table = (
            (architecture.buckets, architecture.heads)
            if layout.relative_positions
            else (architecture.positions, architecture.width)
        )
        self.positions = nn.Parameter(torch.empty(table))
        self.norm, self.dropout = norm(architecture, layout), Dropout(dropout)

    def forward(
        self, x: Tensor, positions: Tensor, packing: Packing, mask: Tensor, sources: Sequence[View] | None = None
    ) -> Tensor:
        """[rows, D] The output for the embeddings `x`. `mask` [S, width or 1, width] is true where a row may attend."""
        bias = mask_bias(mask)[:, None]
        if self.layout.relative_positions:
            grid = packing.pad(positions)
            bias = bias + self.relative_bias(grid[:, None, :] - grid[:, :, None])
        return self.run(x, positions, [View(packing, bias)] * len(self.layers), sources)

    def encode(self, x: Tensor, packing: Packing) -> Tensor:
        """[T, D] As `forward`, with each token attending to all of its source."""
        return self(x, packing.columns, packing, packing.mask[:, None])

    def run(
        self, x: Tensor, positions: Tensor, own: Sequence[View | Lookup], sources: Sequence[View | Lookup] | None
    ) -> Tensor:
        """[rows, D] The output, given each layer's keys for self-attention (`own`) and for cross-attention."""
        if not self.layout.relative_positions:
            # Anything beyond the last learnt position shares it, so that no set is too large.
            x = x + F.embedding(positions.clamp(max=len(self.positions) - 1), self.positions)
        x = self.dropout(x if self.layout.norm_first else self.norm(x))
        for index, layer in enumerate(self.layers):
            x = layer(x, own[index], sources and sources[index])
        return self.dropout(self.norm(x)) if self.layout.norm_first else x

    def relative_bias(self, offsets: Tensor) -> Tensor:
        """[S, H, queries, keys] T5's bias for `offsets` [S, queries, keys]. Far ones share logarithmic buckets."""
        buckets = self.architecture.buckets if self.is_decoder else self.architecture.buckets // 2
        distances, exact = offsets.abs(), buckets // 2
        growth = (distances.clamp(min=exact) / exact).log() / math.log(self.architecture.positions / exact)
        far = (exact + (growth * (buckets - exact)).long()).clamp(max=buckets - 1)
        bucket = torch.where(distances < exact, distances, far)
        if not self.is_decoder:
            bucket = bucket + buckets * (offsets > 0)
        return F.embedding(bucket, self.positions).permute(0, 3, 1, 2).contiguous()
