"""What a tagger's engine computes, and from what."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from ...compute.grids import Grid
from ...text.sources import Source
from ..engines import Graph
from ..subwords import SUBWORD_INPUTS, Subwords

TAG = Graph(
    "tag",
    SUBWORD_INPUTS
    | {
        "firsts": ("int64", "words"),
        "word_cells": ("int64", "words"),
        "word_mask": ("bool", "sources", "most_words"),
        "links": ("int64", "links", 2),
    },
    ("scores", "transitions"),
)


def tag_inputs(sources: Sequence[Source]) -> tuple[np.ndarray, ...]:
    """The inputs of `TAG`, which `Sentences` describes."""
    placed = list(zip(sources, accumulate((len(source.ids) for source in sources), initial=0), strict=False))
    firsts = [offset + position for source, offset in placed for position in source.starts]
    links = [offset + position for source, offset in placed for link in source.links.items() for position in link]
    words = Grid.of([len(source.starts) for source in sources])
    return *Subwords.of(sources), np.array(firsts, np.int64), *words, np.array(links, np.int64).reshape(-1, 2)
