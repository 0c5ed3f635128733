"""Batches without padding: rows end to end, and the grid that attention pads them to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from .grids import Grid


def moved(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy to `device`. The copy blocks unless that is CUDA, since others may read the tensor after it is freed."""
    return tensor.to(device, non_blocking=torch.device(device).type == "cuda")


def grown(tensor: Tensor, *shape: int, value: int = 0) -> Tensor:
    """`tensor` on the host, with its first axes filled up to `shape` with `value`."""
    array = tensor.numpy()
    larger = np.full((*shape, *array.shape[len(shape) :]), value, array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(larger)


@dataclass(frozen=True)
class Movable:
    """A dataclass of tensors and other `Movable`s, which `to` copies to a device."""

    def to(self, device: torch.device) -> Self:
        parts = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(
            self, **{name: moved(x, device) if isinstance(x, Tensor) else x.to(device) for name, x in parts.items()}
        )

    def tensors(self) -> Iterator[Tensor]:
        for each in fields(self):
            part = getattr(self, each.name)
            yield from [part] if isinstance(part, Tensor) else part.tensors()


@dataclass(frozen=True)
class Packing(Movable):
    """How rows that lie end to end, source by source, map to a padded [S, width] grid."""

    owners: Tensor
    """[rows] Each row's source."""
    columns: Tensor
    """[rows] Its index among the rows of that source."""
    cells: Tensor
    """[rows] Its index in the flattened grid."""
    mask: Tensor
    """[S, width] Whether a cell holds a row."""

    @classmethod
    def of(cls, sizes: Sequence[int]) -> Packing:
        """One line of the grid for each source, where `sizes` are their numbers of rows."""
        return cls.on(*map(torch.from_numpy, Grid.of(sizes)))

    @classmethod
    def on(cls, cells: Tensor, mask: Tensor) -> Packing:
        """From the two parts of a `Grid`."""
        owners = cells // mask.size(1)
        return cls(owners, cells - owners * mask.size(1), cells, mask)

    @classmethod
    def shelved(cls, sizes: Sequence[int]) -> Packing:
        """A grid with fewer lines than `of` gives: small sources share a line, which `owners` then names."""
        width, used, firsts = max(sizes), np.zeros(len(sizes), np.int64), np.zeros(len(sizes), np.int64)
        for source in np.argsort(sizes, kind="stable")[::-1].tolist():
            shelf = (used + sizes[source] <= width).argmax()
            firsts[source] = shelf * width + used[shelf]
            used[shelf] += sizes[source]
        cells = np.concatenate([np.arange(first, first + size) for first, size in zip(firsts, sizes, strict=True)])
        mask = np.arange(width) < used[used > 0, None]
        return cls.on(torch.from_numpy(cells), torch.from_numpy(mask))

    def grown(self, rows: int, lines: int, width: int) -> Packing:
        """A packing of more `rows` on a larger grid. The new rows all lie in the first cell of its last line."""
        owners, columns = grown(self.owners, rows, value=lines - 1), grown(self.columns, rows)
        mask = grown(self.mask, lines, width)
        mask[:, 0] = True  # so that attention has a key on every line
        return Packing(owners, columns, owners * width + columns, mask)

    def pad(self, rows: Tensor) -> Tensor:
        """[rows, …] to [S, width, …]"""
        grid = rows.new_zeros(self.mask.numel(), *rows.shape[1:]).index_copy_(0, self.cells, rows)
        return grid.unflatten(0, self.mask.shape)

    def pack(self, grid: Tensor) -> Tensor:
        """[S, width, …] to [rows, …]"""
        return grid.flatten(0, 1).index_select(0, self.cells)


@dataclass(frozen=True)
class Sources(Movable):
    """The subword ids of a batch of sources, end to end."""

    ids: Tensor
    """[T]"""
    packing: Packing

    @classmethod
    def of(cls, sources: Sequence[Sequence[int]]) -> Sources:
        return cls(torch.tensor([id for ids in sources for id in ids]), Packing.of([len(ids) for ids in sources]))

    @property
    def sizes(self) -> dict[str, int]:
        count, longest = self.packing.mask.shape
        return {"sources": count, "subwords": len(self.ids), "longest": longest}

    def padded(self, sizes: dict[str, int]) -> Sources:
        packing = self.packing.grown(sizes["subwords"], sizes["sources"], sizes["longest"])
        return Sources(grown(self.ids, sizes["subwords"]), packing)


def padded(rows: Sequence[Sequence[int]], value: int) -> Tensor:
    """[rows, longest] `rows`, each filled up with `value`."""
    grid = np.full((len(rows), max(map(len, rows))), value, dtype=np.int64)
    for index, row in enumerate(rows):
        grid[index, : len(row)] = row
    return torch.from_numpy(grid)
