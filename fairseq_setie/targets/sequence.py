"""What the generated target formats add: whole sequences, their grammar, and reading generated ids back."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from ..records import Object
from ..text.sources import Source
from .base import Target, in_reference_order
from .grammar import Fields, Match, Node, Pattern, SpanReader, automaton, find_all, many, phrase, sequence
from .units import Ids, Ordering, Unit, pieces_of, spell


class SequenceTarget(Target):
    eos: int
    opening: Ids = ()
    closing: Ids = ()
    """These go around the units."""

    @abstractmethod
    def unit_pattern(self) -> Pattern: ...

    @abstractmethod
    def span_reader(self, source: Source) -> SpanReader: ...

    @abstractmethod
    def objects(self, units: list[Fields], text: str) -> Iterator[Object]:
        """The objects of parsed units, whatever their order."""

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
