"""Retrieval at extraction time. Each window is a query of its own, as each training sentence was."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ..records import Record
from ..text.windowing import Windowing
from .retriever import Retriever

logger = logging.getLogger(__name__)


def with_context(records: Sequence[Record], windowing: Windowing, retriever: Retriever) -> list[Record]:
    """Retrieve context for each window. If a record has several, a passage's `within` is its window's core."""
    windows = [[source.core for source in windowing.sources(replace(each, context=()))] for each in records]
    pairs = list(zip(records, windows, strict=True))
    queries = [Record(record.id, record.text[start:end]) for record, extents in pairs for start, end in extents]
    contexts = [found.context or () for found in retriever.retrieve(queries)]
    if (empty := contexts.count(())) > max(4, len(contexts) / 2):
        logger.warning(f"retrieval found nothing for {empty:,} of {len(contexts):,} windows; is the index right?")
    remaining = iter(contexts)
    return [
        replace(
            record,
            context=tuple(
                passage | {"within": list(extent)} if len(extents) > 1 else passage
                for extent, context in zip(extents, islice(remaining, len(extents)), strict=True)
                for passage in context
            ),
        )
        for record, extents in pairs
    ]
