"""Regular patterns over token ids and source spans. One pattern both constrains decoding and parses."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from ..records import Span

Mention = tuple[Span, ...]
"""The spans of one argument: none if it is implicit, several if it is discontinuous."""

Fields = tuple[Any, ...]
"""What a pattern captured, in order: the value of each phrase, and for each span the mentions that it may mean."""


class SpanReader(Protocol):
    """Reads the ids that spell a span of one source. `read` is its state after the ids so far, and starts as ()."""

    def allowed_ids(self, read: Any) -> Iterable[int]:
        """The ids that can continue the span."""

    def advance(self, read: Any, id: int) -> Hashable | None:
        """The state after `id`, or None if `id` cannot come next."""

    def mentions(self, read: Any) -> tuple[Mention, ...]:
        """The mentions that the span may mean if it ends here. Empty if it cannot end here."""


@dataclass(eq=False)
class Node:
    """A state of the automaton. It is left by an id, by a span, or by any transition of one of its `choices`."""

    own_ids: list[tuple[int, Fields, Node]] = field(default_factory=list)
    own_spans: list[Node] = field(default_factory=list)
    choices: list[Node] = field(default_factory=list)
    is_end: bool = False

    @cached_property
    def closure(self) -> list[Node]:
        """This node, and all that its `choices` reach without reading an id."""
        return [self, *(node for choice in self.choices for node in choice.closure)]

    @cached_property
    def ids(self) -> dict[int, list[tuple[Fields, Node]]]:
        """For each id that may come next: what it captures, and where it leads."""
        table: dict[int, list[tuple[Fields, Node]]] = {}
        for id, captures, following in (way for node in self.closure for way in node.own_ids):
            table.setdefault(id, []).append((captures, following))
        return table

    @cached_property
    def spans(self) -> list[Node]:
        """The nodes that reading a span leads to."""
        return [following for node in self.closure for following in node.own_spans]

    @cached_property
    def can_end(self) -> bool:
        return any(node.is_end for node in self.closure)


Pattern = Callable[[Node], Node]
"""A function that takes the node after the pattern, and returns the pattern's first node."""


def span(following: Node) -> Node:
    """The pattern of one span of the source. It captures the mentions that the span may mean."""
    return Node(own_spans=[following])


def phrase(ids: Sequence[int], *captures: Any) -> Pattern:
    """The pattern of exactly these `ids`. It captures the values `captures`."""

    def build(node: Node) -> Node:
        for index, id in enumerate(reversed(ids)):
            node = Node(own_ids=[(id, () if index else captures, node)])
        return node

    return build


def sequence(*patterns: Pattern) -> Pattern:
    def build(node: Node) -> Node:
        for pattern in reversed(patterns):
            node = pattern(node)
        return node

    return build


def either(*patterns: Pattern) -> Pattern:
    """Any one of `patterns`. If the ids fit several, the first wins."""
    return lambda following: Node(choices=[pattern(following) for pattern in patterns])


def one_of(phrases: Mapping[Any, Sequence[int]]) -> Pattern:
    """Any one of `phrases`, capturing its key. If one phrase is a prefix of another, the longer wins."""
    return either(*(phrase(phrases[key], key) for key in sorted(phrases, key=lambda key: -len(phrases[key]))))


def many(pattern: Pattern) -> Pattern:
    """Zero or more repeats of `pattern`."""

    def build(following: Node) -> Node:
        loop = Node()
        loop.choices = [pattern(loop), following]
        return loop

    return build


def automaton(pattern: Pattern) -> Node:
    return pattern(Node(is_end=True))


@dataclass(slots=True)
class Match:
    """The state of the automaton after some ids: every parse of them that is still possible.

    `ways` maps each parse to what it has captured. Its key is (node, None) for a parse that is at that node, and (node,
    the reader's state) for one inside a span that leads to that node.
    """

    reader: SpanReader
    ways: dict[tuple[Node, Hashable], Fields]

    @classmethod
    def start(cls, node: Node, reader: SpanReader) -> Match:
        return cls(reader, {(node, None): ()})

    def allowed_ids(self) -> list[int]:
        """The ids that may come next."""
        ids: set[int] = set()
        for node, read in self.ways:
            if read is None:
                ids.update(node.ids)
            if read is not None or node.spans:
                ids.update(self.reader.allowed_ids(read or ()))
        return sorted(ids)

    def advance(self, id: int) -> Match:
        ways: dict[tuple[Node, Hashable], Fields] = {}
        for (node, read), fields in self.ways.items():
            if read is None:
                for captures, following in node.ids.get(id, ()):
                    ways.setdefault((following, None), fields + captures)
            after_span = node.spans if read is None else [node]
            if after_span and (longer := self.reader.advance(read or (), id)) is not None:
                mentions = self.reader.mentions(longer)
                for following in after_span:
                    ways.setdefault((following, longer), fields)
                    if mentions:
                        ways.setdefault((following, None), (*fields, mentions))
        return Match(self.reader, ways)

    def fields(self) -> Fields | None:
        """What was captured if the pattern can end here, or else None."""
        ended = (fields for (node, read), fields in self.ways.items() if read is None and node.can_end)
        return next(ended, None)


def find_all(node: Node, reader: SpanReader, ids: Sequence[int]) -> list[Fields]:
    """The fields of each longest match, from left to right. Ids that belong to no match are passed over."""
    found, start = [], 0
    while start < len(ids):
        match, longest = Match.start(node, reader), None
        for index in range(start, len(ids)):
            match = match.advance(ids[index])
            if not match.ways:
                break
            if (fields := match.fields()) is not None:
                longest, start = fields, index
        if longest is not None:
            found.append(longest)
        start += 1
    return found
