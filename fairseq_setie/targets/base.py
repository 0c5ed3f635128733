"""What every target format does: say which objects it can express, and write them as units."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from random import Random
from typing import ClassVar

from ..records import ENTITY, EVENT, KINDS, Argument, Object
from ..schema import Schema
from ..text.sources import Source
from ..text.tokenizer import Tokenizer
from .rules import consistent
from .units import Ids, Unit


class Target(ABC):
    """A target format, set up for one schema and tokenizer. `noise` is the rate of rejection noise in training."""

    kinds: ClassVar[tuple[str, ...]] = KINDS
    """The kinds of object that the format can express."""
    backbone: ClassVar[str] = "facebook/bart-base"
    """The default backbone."""
    multilingual: ClassVar[str] = "FacebookAI/xlm-roberta-base"
    """The default for text that `backbone` does not know."""

    needs_backbone: ClassVar[bool] = True
    """Whether it needs a pretrained backbone. If not, a model can also learn it from scratch."""
    takes_noise: ClassVar[bool] = False
    """Whether it supports rejection noise (`--noise`)."""

    takes_attributes: ClassVar[bool] = False
    """Whether it can express attributes. If not, its schema has none."""

    clash: ClassVar[str] = "an overlap, a repeat or an argument that the schema forbids"
    """Why `compatible` leaves an object out, as a phrase for a warning."""

    prompt: Ids = ()
    """The ids that go before the text of every source."""

    def __init__(self, schema: Schema, tokenizer: Tokenizer, noise: float = 0.0) -> None:
        self.schema, self.tokenizer, self.noise = schema, tokenizer, noise
        self.symbols: dict[str, Ids] = {}
        """The tokens that the format adds, each with the subwords from which its embedding is initialised."""

    @property
    def new_tokens(self) -> int:
        """How many rows the symbols add to the model's embedding."""
        return 0

    @abstractmethod
    def units(self, objects: Sequence[Object], source: Source, random: Random) -> list[Unit]:
        """Write `objects`, which lie in `source` and come in reference order, as units. `random` is for noise."""

    def obstacle(self, item: Object) -> str | None:
        """The reason why the format cannot express `item`, as a phrase for a warning, or None if it can."""
        roles = self.schema.labels(item.kind).get(item.label)
        if roles is None:
            return "a label that training lacks"
        if any(
            item.attributes.get(name) not in values for name, values in self.schema.attributes_of(item.kind).items()
        ):
            return "an attribute's value, or absence, that training lacks"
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
        return list(consistent(dict.fromkeys(objects, 1.0), self.schema))


def in_reference_order(objects: Iterable[Object]) -> list[Object]:
    """The distinct objects, `tidied` and sorted by position in the text."""
    return sorted(set(map(tidied, objects)), key=_rank)


def tidied(item: Object) -> Object:
    """`item`, with the arguments of an event distinct and sorted by position in the text."""
    if item.kind != EVENT:
        return item
    trigger, *others = item.arguments
    return Object(EVENT, item.label, (trigger, *sorted(set(others), key=_place)), item.score, item.attributes)


def _rank(item: Object) -> tuple[object, ...]:
    return [*map(_place, item.arguments)], item.kind, item.label, item.attribute_pairs


def _place(argument: Argument) -> tuple[object, ...]:
    extent = (argument.spans[0][0], argument.spans[-1][1]) if argument.spans else ()
    return extent, argument.spans, argument.role, argument.type or ""
