"""Fast overlap and containment queries against a set of spans."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate

from ..records import Span


class Coverage:
    def __init__(self, spans: Iterable[Span]) -> None:
        ordered = sorted(spans)
        self._starts = [start for start, _ in ordered]
        self._reaches = [-1, *accumulate((end for _, end in ordered), max)]

    def touches(self, span: Span) -> bool:
        """Whether `span` shares a character with one of the spans."""
        return self._reach(before=span[1]) > span[0]

    def surrounds(self, span: Span) -> bool:
        """Whether `span` lies within one of the spans that is longer than itself."""
        start, end = span
        return self._reach(before=start) >= end or self._reach(before=start + 1) > end

    def _reach(self, before: int) -> int:
        """The furthest end of the spans that start before this offset."""
        return self._reaches[bisect_left(self._starts, before)]
