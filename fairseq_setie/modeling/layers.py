"""Transformer layers on packed rows. Only attention pads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .architecture import Architecture
from .batches import Packing
from .kernels import Dropout, Linear, attend

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": F.relu,
    "gelu": F.gelu,
    "gelu_new": partial(F.gelu, approximate="tanh"),
    "silu": F.silu,
}


class Cache:
    """The keys and values of the nodes decoded so far, in a buffer with room for more."""

    def __init__(self) -> None:
        self.buffer = torch.empty(0, 0, 2, 0, 0)
        """[S, room, 2, H, head width]"""
        self.size = 0

    def extend(self, new: Tensor) -> Tensor:
        """Takes and returns [2, S, H, nodes, head width]."""
        new = new.permute(1, 3, 0, 2, 4)
        if self.size + new.size(1) > self.buffer.size(1):
            self._hold(self.buffer[:, : self.size] if self.size else new[:, :0], new.size(1))
        self.buffer[:, self.size : self.size + new.size(1)] = new
        self.size += new.size(1)
        return self.buffer[:, : self.size].permute(2, 0, 3, 1, 4)

    def keep(self, sources: Tensor, nodes: Tensor) -> None:
        """Only `sources` [S], and of each only its `nodes` [S, count]."""
        cells = sources[:, None] * self.buffer.size(1) + nodes
        self._hold(self.buffer.flatten(0, 1).index_select(0, cells.flatten()).unflatten(0, cells.shape))

    def _hold(self, nodes: Tensor, coming: int = 0) -> None:
        self.size = nodes.size(1)
        self.buffer = nodes.new_empty(len(nodes), 2 * (self.size + coming) + 32, *nodes.shape[2:])
        self.buffer[:, : self.size] = nodes


@dataclass
class View:
    """What one attention block may look at."""

    bias: Tensor
    """[S, H or 1, queries or 1, keys]"""
    memory: Tensor | None = None
    """[2, S, H, keys, head width] The source's keys and values, for cross-attention."""
    cache: Cache | None = None


class Attention(nn.Module):
    def __init__(self, shape: Architecture, cross: bool) -> None:
        super().__init__()
        inner, bias = shape.heads * shape.head_width, not shape.is_t5
        self.heads, self.head_width = shape.heads, shape.head_width
        self.scale = 1.0 if shape.is_t5 else shape.head_width**-0.5
        self.project = Linear(shape.width, inner if cross else 3 * inner, bias)
        self.project_memory = Linear(shape.width, 2 * inner, bias) if cross else None
        self.output = Linear(inner, shape.width, bias)

    def split(self, rows: Tensor, packing: Packing) -> Tensor:
        """[rows, n · H · head width] to [n, S, H, width, head width]"""
        return packing.pad(rows).unflatten(2, (-1, self.heads, self.head_width)).permute(2, 0, 3, 1, 4)

    def memory(self, states: Tensor, packing: Packing) -> Tensor:
        assert self.project_memory is not None
        return self.split(self.project_memory(states), packing)

    def forward(self, x: Tensor, packing: Packing, view: View) -> Tensor:
        projected = self.split(self.project(x), packing)
        if view.memory is not None:
            queries, (keys, values) = projected.squeeze(0), view.memory
        elif view.cache is not None:
            queries, (keys, values) = projected[0], view.cache.extend(projected[1:])
        else:
            queries, keys, values = projected
        mixed = attend(queries, keys, values, view.bias, self.scale)
        return self.output(packing.pack(mixed.transpose(1, 2)).flatten(1))


class FeedForward(nn.Module):
    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__()
        self.activation, self.gated, self.dropout = (
            ACTIVATIONS[shape.activation],
            shape.gated,
            Dropout(0 if shape.family == "bert" else dropout),
        )
        self.project = Linear(shape.width, shape.hidden_width * (1 + shape.gated), not shape.is_t5)
        self.output = Linear(shape.hidden_width, shape.width, not shape.is_t5)

    def forward(self, x: Tensor) -> Tensor:
        if self.gated:
            gate, value = self.project(x).chunk(2, -1)
            hidden = self.activation(gate) * value
        else:
            hidden = self.project(x, gelu=True) if self.activation is F.gelu else self.activation(self.project(x))
        return self.output(self.dropout(hidden))


def norm(shape: Architecture) -> nn.Module:
    return (nn.RMSNorm if shape.is_t5 else nn.LayerNorm)(shape.width, eps=shape.epsilon)


class Layer(nn.Module):
    def __init__(self, shape: Architecture, dropout: float, is_decoder: bool) -> None:
        super().__init__()
        self.norm_first, self.dropout = shape.is_t5, Dropout(dropout)
        self.attention, self.attention_norm = Attention(shape, cross=False), norm(shape)
        if is_decoder:
            self.cross, self.cross_norm = Attention(shape, cross=True), norm(shape)
        self.feed_forward, self.feed_forward_norm = FeedForward(shape, dropout), norm(shape)

    def forward(self, x: Tensor, packing: Packing, own: View, source: View | None = None) -> Tensor:
        x = self._residual(x, self.attention_norm, self.attention, packing, own)
        if source is not None:
            x = self._residual(x, self.cross_norm, self.cross, packing, source)
        return self._residual(x, self.feed_forward_norm, self.feed_forward)

    def _residual(self, x: Tensor, norm: nn.Module, block: nn.Module, *arguments: object) -> Tensor:
        if self.norm_first:
            return x + self.dropout(block(norm(x), *arguments))
        return norm(x + self.dropout(block(x, *arguments)))
