"""A batch of sources as an encoder reads it, in numpy, so that it serves every engine."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..compute.grids import Grid
from ..text.sources import Source

SUBWORD_INPUTS: dict[str, tuple[str | int, ...]] = {
    "ids": ("int64", "subwords"),
    "in_context": ("bool", "subwords"),
    "cells": ("int64", "subwords"),
    "mask": ("bool", "sources", "most_subwords"),
}
"""`Subwords` as the inputs of a graph."""


class Subwords(NamedTuple):
    """The T subwords of some sources, end to end, and their `Grid`."""

    ids: np.ndarray
    in_context: np.ndarray
    """[T] Whether a subword belongs to a retrieved passage."""
    cells: np.ndarray
    mask: np.ndarray

    @classmethod
    def of(cls, sources: Sequence[Source]) -> Subwords:
        cells, mask = Grid.of([len(source.ids) for source in sources])
        in_context = np.arange(mask.shape[1]) >= np.array([source.own for source in sources])[:, None]
        return cls(np.array([id for source in sources for id in source.ids], np.int64), in_context[mask], cells, mask)
