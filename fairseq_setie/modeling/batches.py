"""Batches without padding: sources end to end, and the orderings of each merged into a prefix tree."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

START = -1
"""The id that a tree's root reads."""

Tensors = TypeVar("Tensors", bound="Movable")


def moved(tensor: Tensor, device: torch.device) -> Tensor:
    """From the host to `device`. Only CUDA need not be waited for: others may read the tensor after it is freed."""
    return tensor.to(device, non_blocking=torch.device(device).type == "cuda")


@dataclass(frozen=True)
class Movable:
    def to(self: Tensors, device: torch.device) -> Tensors:
        parts = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(
            self, **{name: moved(x, device) if isinstance(x, Tensor) else x.to(device) for name, x in parts.items()}
        )


@dataclass(frozen=True)
class Packing(Movable):
    """How rows that lie end to end, source by source, map to a padded [S, width] grid."""

    owners: Tensor
    """[rows] Each row's source."""
    columns: Tensor
    """[rows] Its index among the rows of that source."""
    cells: Tensor
    """[rows] Its index in the flattened grid."""
    filled: Tensor
    """[S, width] Whether a cell holds a row."""

    @classmethod
    def of(cls, sizes: Sequence[int]) -> "Packing":
        filled = np.arange(max(sizes)) < np.array(sizes)[:, None]
        return cls(*map(torch.from_numpy, (*filled.nonzero(), np.flatnonzero(filled), filled)))

    @classmethod
    def shelved(cls, sizes: Sequence[int]) -> "Packing":
        """A grid as wide, but with fewer lines: small sources share one, which is then their rows' owner."""
        width, used, firsts = max(sizes), np.zeros(len(sizes), np.int64), np.zeros(len(sizes), np.int64)
        for source in np.argsort(sizes, kind="stable")[::-1]:
            shelf = (used + sizes[source] <= width).argmax()
            firsts[source] = shelf * width + used[shelf]
            used[shelf] += sizes[source]
        cells = np.concatenate([np.arange(first, first + size) for first, size in zip(firsts, sizes, strict=True)])
        filled = np.arange(width) < used[used > 0, None]
        return cls(*map(torch.from_numpy, (*np.divmod(cells, width), cells, filled)))

    def pad(self, rows: Tensor) -> Tensor:
        """[rows, …] to [S, width, …]"""
        grid = rows.new_zeros(self.filled.numel(), *rows.shape[1:]).index_copy_(0, self.cells, rows)
        return grid.unflatten(0, self.filled.shape)

    def pack(self, grid: Tensor) -> Tensor:
        """[S, width, …] to [rows, …]"""
        return grid.flatten(0, 1).index_select(0, self.cells)


@dataclass(frozen=True)
class Sources(Movable):
    ids: Tensor
    """[T]"""
    packing: Packing

    @classmethod
    def of(cls, sources: Sequence[Sequence[int]]) -> "Sources":
        return cls(torch.tensor([id for ids in sources for id in ids]), Packing.of([len(ids) for ids in sources]))


@dataclass(frozen=True)
class Nodes(Movable):
    """Decoder inputs. A node stands for a prefix: it reads the last id, and predicts the next."""

    ids: Tensor
    """[N]"""
    depths: Tensor
    """[N] The position that the node has in every ordering that passes through it."""
    sees: Tensor
    """[N, width] Which nodes of the same shelf are the node itself or its ancestors."""
    packing: Packing
    shelves: Packing
    """For self-attention, which would otherwise pad every tree to the largest."""


@dataclass(frozen=True)
class Batch(Movable):
    sources: Sources
    nodes: Nodes
    targets: Tensor
    """[O, L] The orderings' ids, padded with 0."""
    paths: Tensor
    """[O, L] The node that predicts each of them."""
    lengths: Tensor
    """[O]"""
    sample_ids: Tensor
    """[O] Each ordering's source."""

    @classmethod
    def of(cls, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[Sequence[int]]]) -> "Batch":
        """`targets[s]` holds the ids of each ordering of source `s`."""
        ids: list[int] = []
        parents: list[int] = []
        depths: list[int] = []
        sizes, paths = [], []
        for orderings in targets:
            tree: dict[tuple[int, int], int] = {}  # a node, by its parent and its id
            for ordering in orderings:
                node, path = -1, []
                for depth, id in enumerate((START, *ordering[:-1])):
                    parent, node = node, tree.setdefault((node, id), len(ids))
                    if node == len(ids):
                        ids.append(id)
                        parents.append(parent)
                        depths.append(depth)
                    path.append(node)
                paths.append(path)
            sizes.append(len(tree))

        shelves = Packing.shelved(sizes)
        sees = np.eye(max(sizes), dtype=bool)[shelves.columns.numpy()]
        for node, parent in enumerate(parents):
            if parent >= 0:
                sees[node] |= sees[parent]
        return cls(
            Sources.of(sources),
            Nodes(torch.tensor(ids), torch.tensor(depths), torch.from_numpy(sees), Packing.of(sizes), shelves),
            targets=padded([ordering for orderings in targets for ordering in orderings], 0),
            paths=padded(paths, 0),
            lengths=torch.tensor([len(path) for path in paths]),
            sample_ids=torch.tensor([source for source, orderings in enumerate(targets) for _ in orderings]),
        )

    @property
    def filled(self) -> Tensor:
        """[O, L] False where `targets` is padding."""
        return torch.arange(self.targets.size(1), device=self.lengths.device) < self.lengths[:, None]


def padded(rows: Sequence[Sequence[int]], value: int) -> Tensor:
    grid = np.full((len(rows), max(map(len, rows))), value, dtype=np.int64)
    for index, row in enumerate(rows):
        grid[index, : len(row)] = row
    return torch.from_numpy(grid)


def batched(
    indices: Iterable[int], size_of: Callable[[int], int], most: int | None, most_tokens: int | None
) -> Iterator[list[int]]:
    """Runs of `indices` within both limits, counting padding as tokens. An item too large is a batch of its own."""
    batch: list[int] = []
    longest = 0
    for index in indices:
        longest = max(longest, size := size_of(index))
        if batch and (len(batch) == most or (len(batch) + 1) * longest > (most_tokens or np.inf)):
            yield batch
            batch, longest = [], size
        batch.append(index)
    if batch:
        yield batch
