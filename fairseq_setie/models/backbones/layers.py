"""Transformer layers on packed rows. Only attention pads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...compute.kernels import Dropout, Linear, attend, dots
from ...compute.packing import Packing
from .architecture import Architecture
from .family import Layout


def _activation(name: str) -> Callable[[Tensor], Tensor]:
    return partial(F.gelu, approximate="tanh") if name == "gelu_new" else getattr(F, name)


@dataclass
class View:
    """The keys that one attention block may attend to in training, padded source by source."""

    packing: Packing
    """The packing of the queries."""
    bias: Tensor
    """[S, H or 1, queries or 1, keys] Added to the attention scores."""
    memory: Tensor | None = None
    """[2, S, H, keys, head width] The source's keys and values, for cross-attention."""


@dataclass
class Lookup:
    """The keys that one attention block may attend to in decoding, as indices into a table that the rows share."""

    table: Tensor
    """[entries, 2 · H · head width] Keys and values, in fp32."""
    cells: Tensor
    """[rows, H, keys] The keys of each row and head, as indices into `table` cut to head width."""
    bias: Tensor | None
    """[rows or 1, H or 1, keys] Added to the attention scores."""
    slots: Tensor | None = None
    """[rows] In self-attention, the entries that take the rows' own keys and values."""

    def attend(self, projected: Tensor, head_width: int, scale: float) -> Tensor:
        """[rows, H · head width] Attention, from the queries, or the queries, keys and values, in `projected`."""
        heads, inner = self.cells.size(1), self.table.size(1) // 2
        if self.slots is not None:
            self.table.index_copy_(0, self.slots, projected[:, inner:].float())
        table, cells = self.table.view(-1, head_width), self.cells.flatten(0, 1)
        scores = dots((projected[:, :inner].float() * scale).view(-1, head_width), table, cells).view(self.cells.shape)
        weights = (scores if self.bias is None else scores + self.bias).softmax(2, dtype=torch.float32).flatten(0, 1)
        return F.embedding_bag(cells, table[heads:], mode="sum", per_sample_weights=weights).view(-1, inner)


class Attention(nn.Module):
    def __init__(self, architecture: Architecture, layout: Layout, cross: bool) -> None:
        super().__init__()
        inner, bias = architecture.heads * architecture.head_width, layout.biases
        self.heads, self.head_width = architecture.heads, architecture.head_width
        self.scale = architecture.head_width**-0.5 if layout.scaled_attention else 1.0
        self.project = Linear(architecture.width, inner if cross else 3 * inner, bias)
        self.project_memory = Linear(architecture.width, 2 * inner, bias) if cross else None
        self.output = Linear(inner, architecture.width, bias)

    def split(self, rows: Tensor, packing: Packing) -> Tensor:
        """Pad and split into heads: [rows, n · H · head width] to [n, S, H, width, head width]."""
        return packing.pad(rows).unflatten(2, (-1, self.heads, self.head_width)).permute(2, 0, 3, 1, 4)

    def memory(self, states: Tensor) -> Tensor:
        """[T, 2 · H · head width] The keys and values of the sources."""
        assert self.project_memory is not None
        return self.project_memory(states)

    def forward(self, x: Tensor, view: View | Lookup) -> Tensor:
        if isinstance(view, Lookup):
            return self.output(view.attend(self.project(x), self.head_width, self.scale))
        projected = self.split(self.project(x), view.packing)
        if view.memory is not None:
            queries, (keys, values) = projected.squeeze(0), view.memory
        else:
            queries, keys, values = projected
        mixed = attend(queries, keys, values, view.bias, self.scale)
        return self.output(view.packing.pack(mixed.transpose(1, 2)).flatten(1))


class FeedForward(nn.Module):
    def __init__(self, architecture: Architecture, layout: Layout, dropout: float) -> None:
        super().__init__()
        self.activation, self.gated = _activation(architecture.activation), architecture.gated
        self.dropout = Dropout(dropout if layout.activation_dropout else 0)
        self.project = Linear(architecture.width, architecture.hidden_width * (1 + architecture.gated), layout.biases)
        self.output = Linear(architecture.hidden_width, architecture.width, layout.biases)

    def forward(self, x: Tensor) -> Tensor:
        if self.gated:
            gate, value = self.project(x).chunk(2, -1)
            hidden = self.activation(gate) * value
        else:
            hidden = self.project(x, gelu=True) if self.activation is F.gelu else self.activation(self.project(x))
        return self.output(self.dropout(hidden))


def norm(architecture: Architecture, layout: Layout) -> nn.Module:
    return (nn.RMSNorm if layout.rms_norm else nn.LayerNorm)(architecture.width, eps=architecture.epsilon)


class Layer(nn.Module):
    def __init__(self, architecture: Architecture, layout: Layout, dropout: float, is_decoder: bool) -> None:
        super().__init__()
        self.norm_first, self.dropout = layout.norm_first, Dropout(dropout)
        self.attention, self.attention_norm = Attention(architecture, layout, cross=False), norm(architecture, layout)
        if is_decoder:
            self.cross, self.cross_norm = Attention(architecture, layout, cross=True), norm(architecture, layout)
        self.feed_forward = FeedForward(architecture, layout, dropout)
        self.feed_forward_norm = norm(architecture, layout)

    def forward(self, x: Tensor, own: View | Lookup, source: View | Lookup | None = None) -> Tensor:
        x = self._residual(x, self.attention_norm, self.attention, own)
        if source is not None:
            x = self._residual(x, self.cross_norm, self.cross, source)
        return self._residual(x, self.feed_forward_norm, self.feed_forward)

    def _residual(self, x: Tensor, norm: nn.Module, block: nn.Module, *arguments: object) -> Tensor:
        if self.norm_first:
            return x + self.dropout(block(norm(x), *arguments))
        return norm(x + self.dropout(block(x, *arguments)))
