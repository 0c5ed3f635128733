"""Units: the ids of one object or group of objects, which an ordering moves as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..records import Object
from ..text.sources import Source

Ids = tuple[int, ...]
Ordering = tuple[int, ...]
"""Indices, in the order in which their units or pieces are written."""


class Unit(NamedTuple):
    """What an ordering moves as a whole. Its `parts`, such as an event's arguments, can move within it."""

    head: Ids
    parts: tuple[Ids, ...] = ()
    tail: Ids = ()


def pieces_of(units: Sequence[Unit]) -> list[Ids]:
    """Heads, parts and tails in reference order. A stored ordering is a tuple of indices into this list."""
    return [piece for unit in units for piece in (unit.head, *unit.parts, unit.tail)]


def spell(pieces: Sequence[Ids], ordering: Sequence[int]) -> Ids:
    """Concatenate `pieces` in the order that `ordering` gives."""
    return tuple([id for index in ordering for id in pieces[index]])


@dataclass
class Example:
    """One window, with the objects that it holds and their units."""

    source: Source
    objects: list[Object]
    units: list[Unit]

    @property
    def cuts(self) -> set[str]:
        """The kinds of cut at which its spans start or end inside a word."""
        edges = {edge for item in self.objects for each in item.arguments for span in each.spans for edge in span}
        return {kind for position, kind in self.source.inner.items() if self.source.starts[position] in edges}
