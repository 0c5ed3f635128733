"""What every target format does: write objects as units, and read generated ids back."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import ClassVar

from ..orderings import Ordering
from ..records import ENTITY, EVENT, KINDS, Argument, Object
from ..sampling import Ids, Unit, pieces_of, spell
from ..schema import Schema
from ..sources import Source
from ..subwords import Subwords
from .grammar import Fields, Match, Node, Pattern, SpanReader, automaton, find_all, many, phrase, sequence


class Target(ABC):
    kinds: ClassVar[tuple[str, ...]] = KINDS
    """The kinds of object that the format can express."""
    backbone: ClassVar[str] = "facebook/bart-base"
    """The default backbone."""

    eos: int
    prompt: Ids = ()
    """Goes before the text of every source."""
    opening: Ids = ()
    closing: Ids = ()
    """These go around the units."""

    def __init__(self, schema: Schema, subwords: Subwords, noise: float = 0.0) -> None:
        self.schema, self.subwords, self.noise = schema, subwords, noise
        self.symbols: dict[str, Ids] = {}
        """The tokens that the format adds to the backbone's, each with the subwords that describe it."""

    @abstractmethod
    def units(self, objects: Sequence[Object], source: Source, random: Random) -> list[Unit]:
        """The units of `objects`, which lie in `source` and come in reference order."""

    @abstractmethod
    def unit_pattern(self) -> Pattern: ...

    @abstractmethod
    def span_reader(self, source: Source) -> SpanReader: ...

    @abstractmethod
    def objects(self, units: list[Fields], text: str) -> Iterator[Object]:
        """The objects of parsed units, whatever their order."""

    def obstacle(self, item: Object) -> str | None:
        """Why `item` cannot be expressed, if it cannot."""
        roles = self.schema.labels(item.kind).get(item.label)
        if roles is None:
            return "a label that training lacks"
        for index, argument in enumerate(item.arguments):
            allowed = roles[1:] if item.kind == EVENT and index else roles[index : index + 1]
            if argument.role not in allowed:
                return "a role that training lacks"
            if item.kind != ENTITY and argument.type not in self.schema.types_of(argument.role):
                return "an entity type that training lacks"
            if argument.implicit and argument.role not in self.schema.implicit:
                return "an implicit argument"
            if len(argument.spans) > 1 and not self.schema.discontinuous:
                return "a discontinuous argument"
        return None

    def compatible(self, objects: Sequence[Object]) -> Sequence[Object]:
        """Those of a window's `objects` that can be expressed together."""
        return objects

    def sequences(self, units: Sequence[Unit], orderings: Iterable[Ordering]) -> list[Ids]:
        """The whole target for each ordering."""
        pieces = pieces_of(units)
        return [(*self.opening, *spell(pieces, ordering), *self.closing, self.eos) for ordering in orderings]

    def start(self, source: Source) -> Match:
        """The grammar of a whole target, for constrained decoding."""
        return Match.start(self._whole, self.span_reader(source))

    def parse(self, ids: Sequence[int], source: Source) -> list[Object]:
        """The set that `ids` denote, in reference order. Malformed stretches denote nothing."""
        units = find_all(self._unit, self.span_reader(source), ids)
        return in_reference_order(self.objects(units, source.text))

    @cached_property
    def _unit(self) -> Node:
        return automaton(self.unit_pattern())

    @cached_property
    def _whole(self) -> Node:
        units = many(self.unit_pattern())
        return automaton(sequence(phrase(self.opening), units, phrase((*self.closing, self.eos))))


def in_reference_order(objects: Iterable[Object]) -> list[Object]:
    """The distinct objects by position in the text; the arguments of an event too."""

    def place(argument: Argument) -> tuple[object, ...]:
        extent = (argument.spans[0][0], argument.spans[-1][1]) if argument.spans else ()
        return extent, argument.spans, argument.role, argument.type or ""

    def tidy(item: Object) -> Object:
        if item.kind != EVENT:
            return item
        trigger, *others = item.arguments
        return Object(EVENT, item.label, (trigger, *sorted(set(others), key=place)), item.score)

    return sorted(set(map(tidy, objects)), key=lambda item: ([*map(place, item.arguments)], item.kind, item.label))
