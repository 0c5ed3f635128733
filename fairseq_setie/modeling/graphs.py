"""Training from a CUDA graph. Without one, a GPU spends a small batch waiting for Python to launch its kernels."""

import gc
from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .batches import Batch, Movable, Nodes, Packing, Sources

_MOST_ROWS, _MOST_CELLS = 4096, 16384
"""A larger batch keeps the GPU busy by itself, and padding the others to its size would slow them."""


class Size(NamedTuple):
    sources: int
    tokens: int
    source_width: int
    nodes: int
    tree_width: int
    orderings: int
    length: int

    @classmethod
    def of(cls, batch: Batch) -> "Size":
        """With one source more, to own the rows that pad."""
        sources, width = batch.sources.packing.filled.shape
        return cls(sources + 1, len(batch.sources.ids), width, *batch.nodes.sees.shape, *batch.targets.shape)

    def grown_for(self, needed: "Size") -> "Size":
        """What is too small gets a quarter to spare, so that a run needs few graphs."""
        others = (old if new <= old else new * 5 // 64 * 16 + 16 for old, new in zip(self[1:], needed[1:], strict=True))
        return Size(max(self.sources, needed.sources), *others)

    @property
    def is_small(self) -> bool:
        cells = self.sources * max(self.source_width, self.tree_width)
        return max(self.tokens, self.nodes) <= _MOST_ROWS and cells <= _MOST_CELLS


def padded_to(batch: Batch, size: Size) -> Batch:
    """`batch`, with rows added that no ordering depends on."""

    def grown(tensor: Tensor, *shape: int, value: int = 0) -> Tensor:
        spare = [new - old for new, old in zip(shape, tensor.shape, strict=True)]
        return F.pad(tensor, [side for each in reversed(spare) for side in (0, each)], value=value)

    def packing(old: Packing, rows: int, width: int) -> Packing:
        owners, columns = grown(old.owners, rows, value=size.sources - 1), grown(old.columns, rows)
        return Packing(owners, columns, owners * width + columns, grown(old.filled, size.sources, width))

    sources, nodes = batch.sources, batch.nodes
    return Batch(
        Sources(grown(sources.ids, size.tokens), packing(sources.packing, size.tokens, size.source_width)),
        Nodes(
            grown(nodes.ids, size.nodes),
            grown(nodes.depths, size.nodes),
            grown(nodes.sees, size.nodes, size.tree_width),
            packing(nodes.packing, size.nodes, size.tree_width),
        ),
        *(grown(each, size.orderings, size.length) for each in (batch.targets, batch.paths)),
        *(grown(each, size.orderings) for each in (batch.lengths, batch.sample_ids)),
    )


class Graphed:
    """Calls a model that is training on a GPU. One graph serves all batches, and is replaced when one outgrows it."""

    def __init__(self, model: nn.Module) -> None:
        self.model, self.size = model, Size(0, 0, 0, 0, 0, 0, 0)
        self.weights = {name: each for name, each in model.named_parameters() if each.requires_grad}
        self.replay: Callable[..., Tensor] | None = None

    def __call__(self, batch: Batch) -> Tensor:
        size = self.size.grown_for(Size.of(batch))
        if not size.is_small:
            return self.model(batch)
        for weight in self.weights.values():
            if weight.grad is not None:  # one that is still being accumulated may lie in the graph's own memory
                weight.grad = weight.grad.clone()
        if size != self.size:
            self._capture(batch, size)
        for held, new in zip(_tensors(self.batch), _tensors(padded_to(batch, size)), strict=True):
            held.copy_(new, non_blocking=True)
        assert self.replay is not None
        orderings, length = batch.targets.shape
        log_probs, tags = self.replay(*self.weights.values())
        return log_probs[:orderings, :length], tags[: len(batch.sources.ids)]

    def _capture(self, batch: Batch, size: Size) -> None:
        self.size, self.replay = size, None
        gc.collect()  # the last graph's memory
        self.batch = padded_to(batch, size).to(next(self.model.parameters()).device)
        in_bf16 = torch.is_autocast_enabled()

        def forward(*weights: Tensor) -> Tensor:
            with torch.autocast("cuda", torch.bfloat16, in_bf16, cache_enabled=False):
                return torch.func.functional_call(self.model, dict(zip(self.weights, weights, strict=True)), self.batch)

        # Autograd ties a weight to the stream that first used it, so the capture gets aliases of them.
        aliases = tuple(each.detach().requires_grad_() for each in self.weights.values())
        with torch.autocast("cuda", enabled=False):
            self.replay = torch.cuda.make_graphed_callables(forward, aliases, 1, allow_unused_input=True)


def _tensors(holder: Movable) -> Iterator[Tensor]:
    for each in fields(holder):
        value = getattr(holder, each.name)
        yield from [value] if isinstance(value, Tensor) else _tensors(value)
