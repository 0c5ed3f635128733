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
    """A format that a decoder generates. Subclasses define `units`, `unit_pattern`, `span_reader` and `objects`."""

    eos: int
    opening: Ids = ()
    closing: Ids = ()
    """The ids before the first unit, and after the last."""

    @abstractmethod
    def unit_pattern(self) -> Pattern:
        """The grammar of one unit. It both constrains decoding and parses the output."""

    @abstractmethod
    def span_reader(self, source: Source) -> SpanReader:
        """The reader for the spans of `source`, as this format writes them."""

    @abstractmethod
    def objects(self, units: list[Fields], text: str) -> Iterator[Object]:
        """Build the objects from what `unit_pattern` captured for each unit. `text` is the record's text."""

    def sequences(self, units: Sequence[Unit], orderings: Iterable[Ordering]) -> list[Ids]:
        """The whole target for each ordering."""
        pieces = pieces_of(units)
        return [(*self.opening, *spell(pieces, ordering), *self.closing, self.eos) for ordering in orderings]

    def start(self, source: Source) -> Match:
        """The initial state of the grammar of a whole target, for constrained decoding."""
        return Match.start(self._whole, self.span_reader(source))

    def parse(self, ids: Sequence[int], source: Source) -> list[Object]:
        """The objects that `ids` spell, in reference order. Malformed stretches are skipped."""
        units = find_all(self._unit, self.span_reader(source), ids)
        return in_reference_order(self.objects(units, source.text))

    @cached_property
    def _unit(self) -> Node:
        return automaton(self.unit_pattern())

    @cached_property
    def _whole(self) -> Node:
        units = many(self.unit_pattern())
        return automaton(sequence(phrase(self.opening), units, phrase((*self.closing, self.eos))))
