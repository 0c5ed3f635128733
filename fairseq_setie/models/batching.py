"""Batches for extraction."""

from collections.abc import Callable, Sequence
from itertools import chain, islice

from ..compute.grids import batched
from ..records import Record
from ..text.sources import Source
from ..text.windowing import Windowing

_GPU_BATCH = 512, 16384
"""The most sources and tokens. Each step of a search has a fixed cost, which on a GPU is nearly all of it."""


def by_record[Result](
    records: Sequence[Record], windowing: Windowing, run: Callable[[list[Source]], list[Result]]
) -> list[list[Result]]:
    """The result of `run` for each window of each record. It gets the windows of all records at once."""
    windows = [list(windowing.sources(record)) for record in records]
    results = iter(run(list(chain(*windows))))
    return [list(islice(results, len(sources))) for sources in windows]


def in_batches[Result](
    model: object, run: Callable[[list[Source]], list[Result]], sources: Sequence[Source], on_cpu: tuple[int, int]
) -> list[Result]:
    """The result of `run` for each source, from batches of sources that are alike in length.

    `on_cpu` is the most sources and tokens in a batch, unless `model` is on a GPU.
    """
    results: dict[int, Result] = {}
    size_of = [len(source.ids) for source in sources].__getitem__
    limits = _GPU_BATCH if hasattr(model, "parameters") and next(model.parameters()).is_cuda else on_cpu
    for batch in batched(sorted(range(len(sources)), key=size_of), size_of, *limits):
        results |= zip(batch, run([sources[index] for index in batch]), strict=True)
    return [results[index] for index in range(len(sources))]
