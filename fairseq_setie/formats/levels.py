"""Deciding whether several columns of tags in a CoNLL file are nested entities, or gold beside predictions."""

import logging
from collections.abc import Sequence
from itertools import chain, combinations

from ..records import ENTITY, Object, Record
from .trimming import without_padding

logger = logging.getLogger(__name__)

Levels = list[list[Object]]
"""The entities of one sentence, for each column of tags."""

_REPEATED = 0.1  # the share of a column's entities that another level may repeat


def first_to_read(sentences: Sequence[Levels], gold: Sequence[Record] | None, file: str) -> int:
    """How many leading columns of tags are a copy of `gold`, and so should be skipped.

    Raises `ValueError` if the remaining columns look like two versions of the same annotation.
    """
    count = len(sentences[0]) if sentences else 0
    if count < 2:
        return 0
    first = next((n for n in range(count - 1, 0, -1) if gold and _is_copy(sentences, n, gold)), 0)
    if first and not any(any(levels[first:]) for levels in sentences):
        raise ValueError(
            "the first tags of each line repeat gold, and the last mark nothing; "
            "keep only the columns of tags that are predictions"
        )
    for one, other in combinations(range(first, count), 2):
        repeated = sum(len(set(levels[one]) & set(levels[other])) for levels in sentences)
        if repeated > _REPEATED * sum(len(levels[one]) for levels in sentences):
            raise ValueError(
                "two columns of tags mark the same entities, as gold and predictions would; keep only the one to read"
            )
    if first:
        logger.info(f"{file}: the first {first} of {count} columns of tags repeat gold; the rest are the predictions")
    else:
        logger.info(f"{file}: {count} columns hold tags, and the entities of all are read")
    return first


def _is_copy(sentences: Sequence[Levels], count: int, gold: Sequence[Record]) -> bool:
    """Whether the first `count` columns mark exactly the entities of `gold`."""
    return len(sentences) == len(gold) and all(
        _keys(list(chain.from_iterable(levels[:count])), record.text) == _keys(record.objects, record.text)
        for levels, record in zip(sentences, gold, strict=True)
    )


def _keys(objects: Sequence[Object], text: str) -> set[object]:
    return {(item.label, without_padding(text, item.arguments[0].spans)) for item in objects if item.kind == ENTITY}
