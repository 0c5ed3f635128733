"""What the engine of a `spans` model computes, and from what."""

from collections.abc import Sequence

import numpy as np

from ...compute.grids import Grid
from ...text.sources import Source
from ..engines import Graph
from ..subwords import SUBWORD_INPUTS, Subwords

WIDTH, KEY_WIDTH = 256, 64
"""That of all above the encoder, and that of the generator's keys."""
_TABLES: dict[str, tuple[str | int, ...]] = {
    "log_odds": ("float32", "sources", "candidates"),
    "values": ("float32", "sources", "candidates", WIDTH),
    "keys": ("float32", "sources", "candidates", KEY_WIDTH),
    "effects": ("float32", "sources", "candidates", "candidates"),
}
"""The generator's `Tables`."""

CANDIDATES = Graph(
    "candidates",
    SUBWORD_INPUTS
    | {
        "words": ("int64", "sources"),
        "spans": ("int64", "spans", 3),
        "span_cells": ("int64", "spans"),
        "span_mask": ("bool", "sources", "most_spans"),
    },
    ("rows", "kept", "certain", "attributes", *_TABLES),
)
STEP = Graph("step", {"chosen": ("bool", "sources", "sets", "candidates")} | _TABLES, ("log_probs",))


def text_inputs(sources: Sequence[Source], width: int) -> tuple[np.ndarray, ...]:
    """The inputs of `CANDIDATES`, which `Texts` describes. `width` is the most characters of a span."""
    spans = [_spans(source, width) for source in sources]
    words = np.array([len(source.starts) for source in sources], np.int64)
    return *Subwords.of(sources), words, np.concatenate(spans, dtype=np.int64), *Grid.of([*map(len, spans)])


def _spans(source: Source, width: int) -> np.ndarray:
    """[spans, 3] As in `Texts.spans`. A single word is a span however long it is."""
    words = (source.text[start:end] for start, end in zip(source.starts.values(), source.ends.values(), strict=True))
    widths = np.array([len("".join(word.split())) for word in words])
    ends, numbers = widths.cumsum(), np.arange(len(widths))
    counts = (ends.searchsorted(ends - widths + width, "right") - numbers).clip(min=1)
    firsts = numbers.repeat(counts)
    more = np.arange(len(firsts)) - (counts.cumsum() - counts).repeat(counts)
    spans = np.take(source.start_positions, firsts), np.take(source.end_positions, firsts + more), more + 1
    return np.vstack([(source.own - 1, source.own - 1, 0), np.column_stack(spans)])
