"""Spans for the arguments that have only text."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np

from ..records import ENTITY, Argument, Object, Record, Span
from ..text.coverage import Coverage
from ..text.occurrences import Occurrences

_Place = tuple[Span, ...] | str
"""What is known of where an argument stands: its spans, or else its text."""
_LAST_RESORT = 2**40
"""Added to the gap between a mention and itself, so that two arguments share a span only if they must."""
_FEW = 64
"""Up to this many mentions of a first argument, trying them all is faster than narrowing them down."""


class Placing:
    """Finds spans for the arguments of one record's objects."""

    def __init__(self, record: Record) -> None:
        self._record, self._occurrences = record, Occurrences(record)
        self._arrays: dict[_Place, np.ndarray] = {}
        self._chosen: dict[tuple[_Place, ...], list[int]] = {}

    def count(self, argument: Argument) -> int:
        """The number of places where `argument` could stand."""
        return 1 if argument.spans or argument.implicit else len(self._occurrences.of(argument.text or ""))

    def at_each_occurrence(self, entity: Object) -> list[Object]:
        """A copy of a text-only entity at each occurrence of its text that is not inside a longer entity."""
        (argument,) = entity.arguments
        free = (span for span in self._occurrences.of(argument.text or "") if not self._entities.surrounds(span))
        return [replace(entity, arguments=(replace(argument, spans=(span,)),)) for span in free]

    def together(self, item: Object) -> Object:
        """`item` with its arguments at the occurrences nearest one another. Each text must occur at least once."""
        if all(argument.spans or argument.implicit for argument in item.arguments):
            return item
        known = {index: each.spans or each.text or "" for index, each in enumerate(item.arguments) if not each.implicit}
        if (places := tuple(known.values())) not in self._chosen:
            is_discontinuous = not isinstance(places[0], str) and len(places[0]) > 1
            self._chosen[places] = _closest([*map(self._extents, places)], apart=not is_discontinuous)
        arguments = list(item.arguments)
        for (index, place), chosen in zip(known.items(), self._chosen[places], strict=True):
            if isinstance(place, str):
                arguments[index] = replace(arguments[index], spans=(self._occurrences.of(place)[chosen],))
        return replace(item, arguments=tuple(arguments))

    def _extents(self, place: _Place) -> np.ndarray:
        """The start and the end of each candidate mention, as [2, mentions]."""
        if place not in self._arrays:
            spans = self._occurrences.of(place) if isinstance(place, str) else [(place[0][0], place[-1][1])]
            self._arrays[place] = np.array(spans, dtype=np.int64).T.copy()
        return self._arrays[place]

    @cached_property
    def _entities(self) -> Coverage:
        arguments = (item.arguments[0] for item in self._record.objects if item.kind == ENTITY)
        places = {argument.spans or argument.text or "" for argument in arguments}
        return Coverage(chain(*(self._occurrences.of(each) if isinstance(each, str) else each for each in places)))


def _closest(mentions: Sequence[np.ndarray], apart: bool) -> list[int]:
    """The index of a mention for each argument, such that the gaps from the first to the others have the least sum.

    Of equally good mentions, the earliest wins. With `apart`, the others avoid the span of the first.
    """
    anchors, *others = mentions
    if not others or all(each.shape[1] == 1 for each in mentions):
        return [0] * len(mentions)

    def best_of(tried: np.ndarray) -> tuple[list[int], int]:
        indices, gaps = zip(*(_nearest(anchors.take(tried, 1), each, apart) for each in others), strict=True)
        best = (sums := np.sum(gaps, 0)).argmin()
        return [int(each[best]) for each in (tried, *indices)], int(sums[best])

    rarest = min(others, key=lambda each: each.shape[1])
    if anchors.shape[1] <= _FEW + 4 * rarest.shape[1]:
        return best_of(np.arange(anchors.shape[1]))[0]
    # The anchors next to the rarest argument bound the best sum. Anchors further from it than that are skipped.
    _, to_beat = best_of(_nearest(rarest, anchors, apart=False)[0])
    # A gap is negative where mentions overlap, by at most the length of either.
    reach = max(0, to_beat + sum(int((each[1] - each[0]).max()) for each in others if len(others) > 1))
    firsts, lasts = anchors[1].searchsorted(rarest[0] - reach), anchors[0].searchsorted(rarest[1] + reach, "right")
    firsts[1:] = np.maximum(firsts[1:], lasts[:-1])
    return best_of(np.concatenate([*map(np.arange, firsts, lasts, strict=True)]))[0]


def _nearest(anchors: np.ndarray, mentions: np.ndarray, apart: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each anchor, the index of the nearest mention and the gap to it in characters. Both are [anchors].

    Only the mentions that overlap an anchor, and the next on either side, have to be measured.
    """
    (start, end), (starts, ends) = anchors, mentions
    first = np.maximum(ends.searchsorted(start, "right") - 1, 0)
    last = np.minimum(starts.searchsorted(end), len(starts) - 1)
    nearest, least = first, np.full(len(start), 2 * _LAST_RESORT)
    for step in range((last - first).max() + 1):
        index = np.minimum(first + step, last)
        other_start, other_end = starts[index], ends[index]
        gap = np.maximum(start, other_start) - np.minimum(end, other_end)
        if apart:
            gap[(other_start == start) & (other_end == end)] += _LAST_RESORT
        nearest, least = np.where(gap < least, index, nearest), np.minimum(gap, least)
    return nearest, np.where(least > _LAST_RESORT // 2, least - _LAST_RESORT, least)
