"""Sources: the windows of a record's text, as the encoder reads them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from ..records import EVENT, Object, Span

MAX_WINDOW = 512
"""The most subwords in a window."""


@dataclass
class Source:
    """One window of a record's text, as the token ids that the encoder reads. A position is an index into `ids`."""

    text: str
    """The whole record's text, which offsets refer to."""
    ids: list[int]
    sentences: int
    """How many sentences its core holds."""
    core: Span
    """The part of the text that it answers for. Windows overlap by their margins, but their cores never do."""
    starts: dict[int, int] = field(default_factory=dict)
    """Each position where a span may start, with its character offset."""
    ends: dict[int, int] = field(default_factory=dict)
    """Each position where a span may end (inclusive), with its character offset (exclusive)."""
    inner: dict[int, str] = field(default_factory=dict)
    """The start positions that lie inside a word, each with its kind of cut (see `windowing`)."""
    links: dict[int, int] = field(default_factory=dict)
    """For each word that a retrieved passage starts with, its position in the text and that in the passage."""

    @cached_property
    def start_positions(self) -> list[int]:
        return list(self.starts)

    @cached_property
    def end_positions(self) -> list[int]:
        return list(self.ends)

    @property
    def own(self) -> int:
        """The number of ids before the retrieved passages, with the prompt and the special tokens."""
        return self.end_positions[-1] + 2

    def span(self, first: int, last: int) -> Span:
        """The character span from position `first` to position `last`, inclusive."""
        return self.starts[first], self.ends[last]

    @cached_property
    def extent(self) -> Span:
        """The character span of the whole window."""
        return self.span(self.start_positions[0], self.end_positions[-1])

    def holds(self, span: Span) -> bool:
        start, end = self.extent
        return start <= span[0] and span[1] <= end

    def cover(self, span: Span) -> tuple[int, int]:
        """The first and last position of the narrowest span around `span`, which this window must hold."""
        first = bisect_right(self.start_positions, span[0], key=self.starts.__getitem__) - 1
        last = bisect_left(self.end_positions, span[1], key=self.ends.__getitem__)
        return self.start_positions[first], self.end_positions[last]

    def owned(self, objects: Iterable[Object]) -> list[Object]:
        """Those of `objects` that this window reports: those that end in its `core`, or whose trigger does."""
        start, end = self.core
        return [item for item in objects if (at := anchor(item)) is None or start < at <= end]


def anchor(item: Object) -> int | None:
    """The offset that decides which window owns `item`, or None if it has no spans."""
    arguments = item.arguments[:1] if item.kind == EVENT and item.arguments[0].spans else item.arguments
    return max((each.spans[-1][1] for each in arguments if each.spans), default=None)
