"""`bio`: a tag for each word, which the tagger predicts. Tag 0 is O; label k has B at 1 + 2k, and I after it."""

from bisect import bisect_left
from collections.abc import Sequence
from random import Random

from ..records import ENTITY, Argument, Object
from ..schema import Schema
from ..text.sources import Source
from ..text.tokenizer import Tokenizer
from .base import Target
from .pointer import Pointer
from .units import Unit


class Bio(Target):
    """The tagger's format. Prepared data stores pointer units, and tags are derived from the objects in training.

    Tags cannot be stored earlier, since which parts of a word get a tag depends on the whole training split.
    """

    kinds = (ENTITY,)
    backbone = "google-bert/bert-base-uncased"
    clash = "an overlap with another, which needs --target spans"

    def __init__(self, schema: Schema, tokenizer: Tokenizer, noise: float = 0.0) -> None:
        super().__init__(schema, tokenizer, noise)
        self.labels, self._pointer = list(schema.entities), Pointer(schema, tokenizer)
        self.symbols = self._pointer.symbols

    def units(self, objects: Sequence[Object], source: Source, random: Random) -> list[Unit]:
        return self._pointer.units(objects, source, random)

    def obstacle(self, item: Object) -> str | None:
        if len(item.arguments[0].spans) != 1:
            return "an implicit or discontinuous mention, which needs --target pointer"
        return super().obstacle(item)

    def compatible(self, objects: Sequence[Object]) -> list[Object]:
        """The entities that can be tagged together: where they overlap, only the longest is kept."""
        kept: dict[tuple[int, int], Object] = {}
        taken: set[int] = set()
        for item in sorted(objects, key=lambda item: -len(item.arguments[0].text or "")):
            start, end = item.arguments[0].spans[0]
            if taken.isdisjoint(range(start, end)):
                kept[start, end] = item
                taken.update(range(start, end))
        return [kept[span] for span in sorted(kept)]

    def tags(self, objects: Sequence[Object], source: Source) -> list[int]:
        """The tag number for each start position of `source`."""
        tags = [0] * len(source.starts)
        for item in objects:
            first, last = source.cover(item.arguments[0].spans[0])
            first, last = bisect_left(source.start_positions, first), bisect_left(source.end_positions, last)
            begin = 1 + 2 * self.labels.index(item.label)
            tags[first : last + 1] = [begin] + [begin + 1] * (last - first)
        return tags

    def entity(self, source: Source, first: int, last: int, label: int, score: float) -> Object:
        """The entity from the `first` to the `last` tagged word."""
        span, name = source.span(source.start_positions[first], source.end_positions[last]), self.labels[label]
        return Object(ENTITY, name, (Argument.at(source.text, self.schema.entities[name][0], [span]),), round(score, 4))
