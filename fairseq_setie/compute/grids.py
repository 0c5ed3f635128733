"""The layout of batches, in numpy, so that it serves every engine."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np


class Grid(NamedTuple):
    """How rows that lie end to end, source by source, map to a padded grid with a line for each source."""

    cells: np.ndarray
    """[rows] Each row's index in the flattened grid."""
    mask: np.ndarray
    """[S, width] Whether a cell holds a row."""

    @classmethod
    def of(cls, sizes: Sequence[int] | np.ndarray) -> Grid:
        """`sizes` are the sources' numbers of rows."""
        mask = np.arange(max(sizes)) < np.array(sizes)[:, None]
        return cls(np.flatnonzero(mask), mask)


def batched(
    indices: Iterable[int], size_of: Callable[[int], int], most: int | None, most_tokens: int | None
) -> Iterator[list[int]]:
    """Cut `indices` into batches of at most `most` items and `most_tokens` padded tokens, or else of one item."""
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
