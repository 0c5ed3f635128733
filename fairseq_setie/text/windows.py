"""Dividing a text's words among overlapping windows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

_MARGIN = 5
"""A margin is up to this many times smaller than its window."""


class Window(NamedTuple):
    """Ranges of word indices."""

    words: range
    core: range
    """The words that it answers for. The rest are margins, which lie in the cores of its neighbours."""
    sentences: int


def windows(sizes: Sequence[int], firsts: Sequence[int], size: int, limit: int) -> Iterator[Window]:
    """Cover words of those `sizes`, whose sentences start at the indices `firsts`.

    A window is a margin and then as many whole sentences as `size` allows, but at least one. A sentence that would
    take it over `limit` is shared among windows that have a margin on both sides.
    """
    edges, bounds = list(accumulate(sizes, initial=0)), [*firsts, len(sizes)]

    def reach_back(word: int, room: int) -> int:
        return bisect_left(edges, edges[word] - room)

    def reach_on(word: int, room: int) -> int:
        return bisect_right(edges, edges[word] + room) - 1

    def shared(first: int, after: int, start: int) -> Iterator[Window]:
        margin = limit // _MARGIN // 2
        while (stop := reach_on(start, limit)) < after:
            end = max(first + 1, reach_back(stop, margin))
            yield Window(range(start, max(stop, end)), range(first, end), 1)
            first, start = end, reach_back(end, margin)
        if first < after:
            yield Window(range(start, after), range(first, after), 1)

    sentence = 0
    while sentence < len(firsts):
        first, after = bounds[sentence : sentence + 2]
        spare = limit - (edges[after] - edges[first])
        start = reach_back(first, size // _MARGIN if spare < 0 else min(size // _MARGIN, spare))
        following = max(sentence + 1, bisect_right(bounds, reach_on(start, size)) - 1)
        if spare < 0:
            yield from shared(first, after, start)
        else:
            yield Window(range(start, bounds[following]), range(first, bounds[following]), following - sentence)
        sentence = following
