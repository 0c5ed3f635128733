"""Giving context to the records that have none."""

from collections.abc import Iterable, Iterator
from itertools import islice

from .records import Record
from .retrieval import Retriever

BUDGET = 256
"""The default length of a source with its context, in subwords."""
_CHUNK = 512


def completed(records: Iterable[Record], retriever: Retriever) -> Iterator[Record]:
    """A record that has a context keeps it, even an empty one."""
    records = iter(records)
    while chunk := list(islice(records, _CHUNK)):
        retrieved = retriever.retrieve([record for record in chunk if record.context is None])
        yield from (next(retrieved) if record.context is None else record for record in chunk)
