"""`spans`: a target is a sequence of whole candidates. A candidate is a tagged span, or two of them and a link.

    entity      its span
    relation    a link between its two arguments
    event       its trigger, and a link from that to each argument

A candidate has no attributes: the model predicts those for the spans of each object.
Prepared data stores pointer units, so that the orderings are the same as the pointer's.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from random import Random
from typing import NamedTuple

from ..records import ENTITY, EVENT, RELATION, TRIGGER, Argument, Object, Span
from ..schema import Schema
from ..text.sources import Source
from ..text.tokenizer import Tokenizer
from .base import Target, in_reference_order, tidied
from .pointer import Pointer
from .tagset import FILLER, Link, Tag, TagSet, Value
from .units import Example, Ordering, Unit

MAX_WIDTH = 400
"""The most characters of an argument, not counting white space."""
NO_LINK = -1


class Tagged(NamedTuple):
    """A span, by the positions of its first and last subword, and the index of its tag.

    An implicit argument stands on the token that ends the text.
    """

    first: int
    last: int
    tag: int


class Candidate(NamedTuple):
    """What the generator chooses at one step. With `NO_LINK` it is one span, which is both its head and its tail."""

    head: Tagged
    tail: Tagged
    link: int = NO_LINK

    @classmethod
    def of(cls, row: Sequence[int]) -> Candidate:
        """From its seven numbers."""
        return cls(Tagged(*row[:3]), Tagged(*row[3:6]), row[6])


def offsets(first: int, last: int, source: Source) -> tuple[Span, ...]:
    """The `spans` of the argument from the position `first` to `last`."""
    return (source.span(first, last),) if first in source.starts else ()


def beyond_spans(item: Object, width: int = MAX_WIDTH) -> str | None:
    """Why no candidate of up to `width` characters can express `item`, or None if one can."""
    for argument in item.arguments:
        if len(argument.spans) > 1:
            return "a discontinuous argument"
        if argument.width > width:
            return f"an argument of over {width} characters"
    return None


class Spans(Target):
    backbone = "FacebookAI/roberta-base"
    takes_attributes = True

    def __init__(self, schema: Schema, tokenizer: Tokenizer, noise: float = 0.0) -> None:
        super().__init__(schema, tokenizer, noise)
        self._pointer, self.tagset = Pointer(schema, tokenizer), TagSet(schema)
        self.tags, self.links = self.tagset.tags, self.tagset.links
        self.width = min(MAX_WIDTH, schema.longest_argument * 5 // 4 + 16)
        """The most characters of a candidate span: a little more than training shows."""
        names = {f"tag {tuple(tag)}": tag.name for tag in self.tags}
        names |= {f"link {link[:2]}": link.name for link in self.links}
        names |= {f"value {tuple(each)}": each.value or "none" for each in self.tagset.values}
        names |= {f"word {each}": each[-1] for each in self.tagset.words}
        self.symbols = {symbol: tokenizer.ids(schema.name(name)) for symbol, name in names.items()}

    def obstacle(self, item: Object) -> str | None:
        return beyond_spans(item, self.width) or super().obstacle(item)

    def compatible(self, objects: Sequence[Object]) -> list[Object]:
        """Widening spans to whole subwords may have made one too wide, or given one trigger too many events."""
        fitting = super().compatible([item for item in objects if not beyond_spans(item, self.width)])
        return [item for item, number in _numbered(fitting) if number < self.schema.events_per_trigger]

    def units(self, objects: Sequence[Object], source: Source, random: Random) -> list[Unit]:
        return self._pointer.units(objects, source, random)

    def sequences(self, example: Example, orderings: Iterable[Ordering]) -> list[list[Candidate]]:
        """The gold candidates in each of the `orderings` of the example's units."""
        pieces = list(self._pieces(example))
        # Both directions of a symmetric relation are one candidate.
        return [[*dict.fromkeys(filter(None, (pieces[index] for index in ordering)))] for ordering in orderings]

    def attribute_values(self, example: Example) -> list[tuple[Candidate, int]]:
        """For each attribute of each gold object: the object's own candidate, and the index of the value."""
        pieces, found = self._pieces(example), []
        for item in example.objects if self.tagset.values else ():
            own, *_ = filter(None, takewhile(bool, pieces))
            values = (
                Value(item.kind, name, item.attributes.get(name)) for name in self.schema.attributes_of(item.kind)
            )
            found += [(own, self._value_numbers[value]) for value in values]
        return list(dict.fromkeys(found))

    def _pieces(self, example: Example) -> Iterator[Candidate | None]:
        """The candidate of each head, part and tail of the example's units. A tail has none."""
        source = example.source
        entities = {item.arguments[0].spans: item.label for item in example.objects if item.kind == ENTITY}

        def place(argument: Argument) -> tuple[int, int]:
            return source.cover(argument.spans[0]) if argument.spans else (source.own - 1, source.own - 1)

        def filler(argument: Argument, kind: str, role: str) -> Tagged:
            tag = Tag(FILLER, role, argument.type)
            if argument.spans and self.tagset.takes_entities(kind):
                tag = Tag(ENTITY, argument.type or entities[argument.spans])
            return Tagged(*place(argument), self._tag_numbers[tag])

        for item, number in _numbered(example.objects):
            first, *others = item.arguments
            if item.kind == RELATION:
                link = self._link_numbers[RELATION, item.label]
                ends = sorted(item.arguments, key=place) if self.links[link].symmetric else item.arguments
                head, tail = map(filler, ends, [RELATION] * 2, self.schema.relations[item.label], strict=True)
                yield Candidate(head, tail, link)
            else:
                tag = Tag(ENTITY, item.label) if item.kind == ENTITY else Tag(TRIGGER, item.label, first.type, number)
                head = Tagged(*place(first), self._tag_numbers[tag])
                yield Candidate(head, head)
                for each in others:
                    yield Candidate(head, filler(each, EVENT, each.role), self._link_numbers[EVENT, each.role])
            yield None

    def completed(self, candidates: Iterable[Candidate]) -> frozenset[Candidate]:
        """`candidates`, with the entities and the triggers that their links join."""
        chosen = frozenset(candidates)
        ends = {end for each in chosen for end in (each.head, each.tail)}
        return chosen | {Candidate(end, end) for end in ends if self.tags[end.tag].kind != FILLER}

    def parse(self, candidates: Iterable[Candidate | None], source: Source) -> list[Object]:
        """The objects that `candidates` stand for or imply, in reference order. None stands for the end."""
        groups = self.grouped(self.completed(filter(None, candidates)))
        return in_reference_order(self.object_of(group, source) for group in groups)

    def grouped(self, candidates: Iterable[Candidate]) -> list[tuple[Candidate, ...]]:
        """The `completed` candidates of each object: its own and, for an event, the links to its arguments."""
        if not self.schema.events:
            return [(each,) for each in sorted(candidates)]
        groups: dict[Candidate, tuple[Candidate, ...]] = {}
        for each in sorted(candidates, key=lambda each: (each.link != NO_LINK, each)):
            is_argument = each.link != NO_LINK and self.links[each.link].kind == EVENT
            own = Candidate(each.head, each.head) if is_argument else each
            groups[own] = (*groups.get(own, ()), each)
        return list(groups.values())

    def object_of(self, group: Sequence[Candidate], source: Source) -> Object:
        """The object of one of the groups of `grouped`."""
        (head, tail, number), *links = group
        if number != NO_LINK:
            link = self.links[number]
            ends = zip((head, tail), self.schema.relations[link.name], strict=True)
            return Object(RELATION, link.name, tuple(self._argument(end, role, source, link) for end, role in ends))
        tag = self.tags[head.tag]
        kind = ENTITY if tag.kind == ENTITY else EVENT
        own = self._argument(head, self.schema.labels(kind)[tag.name][0], source)
        others = (
            self._argument(each.tail, self.links[each.link].name, source, self.links[each.link]) for each in links
        )
        return tidied(Object(kind, tag.name, (own, *others)))

    def _argument(self, span: Tagged, role: str, source: Source, link: Link | None = None) -> Argument:
        type = (tag := self.tags[span.tag]).type
        if link and tag.kind == ENTITY:
            roles = self.schema.relations[link.name] if link.symmetric else [role]
            type = tag.name if any(tag.name in self.schema.types_of(each) for each in roles) else None
        spans = offsets(span.first, span.last, source)
        return Argument(role, spans, source.text[slice(*spans[0])] if spans else None, type)

    @cached_property
    def _tag_numbers(self) -> dict[Tag, int]:
        return {tag: number for number, tag in enumerate(self.tags)}

    @cached_property
    def _value_numbers(self) -> dict[Value, int]:
        return {value: number for number, value in enumerate(self.tagset.values)}

    @cached_property
    def _link_numbers(self) -> dict[tuple[str, str], int]:
        return {(link.kind, link.name): number for number, link in enumerate(self.links)}


def _numbered(objects: Iterable[Object]) -> Iterator[tuple[Object, int]]:
    """Each object, with the number of events before it that have its label and its trigger."""
    seen: Counter[tuple[str, Argument]] = Counter()
    for item in objects:
        key = item.label, item.arguments[0]
        yield item, seen[key] if item.kind == EVENT else 0
        seen[key] += item.kind == EVENT
