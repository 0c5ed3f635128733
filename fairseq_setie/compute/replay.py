"""Training from a CUDA graph. Without one, a GPU spends a small batch waiting for Python to launch its kernels."""

import gc
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from .packing import Movable

Sizes = dict[str, int]
"""The length of each axis that varies between batches."""

_SPARE = 1.5
"""A graph has this much room for the batch that it is captured for, so that a run needs few graphs."""


class Paddable(Movable, ABC):
    """A training batch that can take the fixed shapes of a graph."""

    @property
    @abstractmethod
    def sizes(self) -> Sizes: ...

    @property
    @abstractmethod
    def is_small(self) -> bool:
        """A large batch keeps the GPU busy by itself, and padding all others to its size would slow them."""

    @abstractmethod
    def padded(self, sizes: Sizes) -> Paddable:
        """This batch with padding that none of its outputs depends on. Each of `sizes` is above its own."""

    @abstractmethod
    def unpadded(self, output: Any) -> Any:
        """This batch's part of the model's `output` for the padded one."""


def with_room(sizes: Sizes, needed: Sizes) -> Sizes:
    """`sizes` if each is above the one `needed`. Otherwise, all get room to spare."""
    if all(size < sizes.get(axis, 0) for axis, size in needed.items()):
        return sizes
    return {axis: max(sizes.get(axis, 0), _aligned(int(_SPARE * size) + 1)) for axis, size in needed.items()}


def _aligned(size: int) -> int:
    """The kernels of attention and of matrix products are fastest on multiples of 16."""
    return size if size < 32 else 16 * math.ceil(size / 16)


class Replayed:
    """Calls a model that is training on a GPU. One graph serves all batches, and is replaced when one outgrows it."""

    def __init__(self, model: nn.Module) -> None:
        self.model, self.sizes = model, Sizes()
        self.weights = {name: each for name, each in model.named_parameters() if each.requires_grad}
        self.replay: Callable[..., Any] | None = None

    def __call__(self, batch: Paddable) -> Any:
        for weight in self.weights.values():
            if weight.grad is not None:  # one that is still being accumulated may lie in the graph's own memory
                weight.grad = weight.grad.clone()
        if not batch.is_small:
            return self.model(batch)
        if (sizes := with_room(self.sizes, batch.sizes)) != self.sizes:
            self._capture(batch, sizes)
        for held, new in zip(self.inputs, batch.padded(sizes).tensors(), strict=True):
            held.copy_(new, non_blocking=True)
        assert self.replay is not None
        return batch.unpadded(self.replay(*self.weights.values()))

    def _capture(self, batch: Paddable, sizes: Sizes) -> None:
        self.sizes, self.replay = sizes, None
        gc.collect()  # the last graph's memory
        held, in_bf16 = batch.padded(sizes).to(next(self.model.parameters()).device), torch.is_autocast_enabled()
        self.inputs = list(held.tensors())

        def forward(*weights: Tensor) -> Any:
            with torch.autocast("cuda", torch.bfloat16, in_bf16, cache_enabled=False):
                return torch.func.functional_call(self.model, dict(zip(self.weights, weights, strict=True)), held)

        # Autograd ties a weight to the stream that first used it, so the capture gets aliases of them.
        aliases = tuple(each.detach().requires_grad_() for each in self.weights.values())
        with torch.autocast("cuda", enabled=False):
            graphed: Any = torch.cuda.make_graphed_callables(forward, aliases, 1, allow_unused_input=True)
        self.replay = graphed
