"""`pointer`: spans are source positions, and labels are symbols (after Yan et al. 2021).

    entity      start end … LABEL
    relation    start end [TYPE] start end [TYPE] LABEL
    event       start end [TYPE] LABEL, then for each argument: start end [TYPE] ROLE

The values of an object's attributes follow its label, in the schema's order.
An id below the number of symbols is a symbol; the others count source positions from there.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random

from ..records import ENTITY, EVENT, RELATION, TRUE, Argument, Object
from ..schema import Schema
from ..text.sources import Source
from ..text.tokenizer import Tokenizer
from .grammar import Fields, Mention, Pattern, either, many, one_of, phrase, sequence, span
from .sequence import SequenceTarget
from .units import Ids, Unit


class Pointer(SequenceTarget):
    eos = 0
    takes_attributes = True

    def __init__(self, schema: Schema, tokenizer: Tokenizer, noise: float = 0.0) -> None:
        super().__init__(schema, tokenizer, noise)
        names = {kind: list(schema.labels(kind)) for kind in schema.kinds}
        names["role"] = schema.event_roles
        names["type"] = schema.all_types
        self.symbols["end"] = (tokenizer.specials.eos,)
        for group, labels in names.items():
            self.symbols |= {f"{group} {label}": tokenizer.ids(schema.name(label)) for label in labels}
        if schema.implicit:
            self.symbols["implicit"] = tokenizer.ids("none")
        if schema.discontinuous and schema.relations:  # without it, a second span would look like the tail
            self.symbols["and"] = tokenizer.ids("and")
        for kind in schema.kinds:
            for name, values in schema.attributes_of(kind).items():
                for value in filter(None, values):
                    self.symbols[_symbol(kind, name, value)] = tokenizer.ids(
                        schema.name(name if value == TRUE else value)
                    )
        self._ids = {symbol: (id,) for id, symbol in enumerate(self.symbols)}

    def obstacle(self, item: Object) -> str | None:
        if any(one[1] > other[0] for argument in item.arguments for one, other in pairwise(argument.spans)):
            return "an argument whose spans overlap"
        return super().obstacle(item)

    def units(self, objects: Sequence[Object], source: Source, random: Random) -> list[Unit]:
        reader = self.span_reader(source)

        def write(argument: Argument, kind: str) -> Ids:
            place = reader.write(argument.spans) or self._ids["implicit"]
            return place + (self._ids[f"type {argument.type}"] if argument.type and kind != ENTITY else ())

        def unit(item: Object) -> Unit:
            first, *others = (write(argument, item.kind) for argument in item.arguments)
            label: Ids = self._ids[f"{item.kind} {item.label}"]
            for name in self.schema.attributes_of(item.kind):
                label += self._value_ids(item.kind, name, item.attributes.get(name))
            if item.kind != EVENT:
                return Unit(sum(others, first) + label)
            roles = (self._ids[f"role {argument.role}"] for argument in item.arguments[1:])
            return Unit(first + label, tuple(ids + role for ids, role in zip(others, roles, strict=True)))

        return [unit(item) for item in objects]

    def unit_pattern(self) -> Pattern:
        patterns = []
        for kind in self.schema.kinds:
            attributes = [
                one_of({Attribute(name, value): self._value_ids(kind, name, value) for value in values})
                for name, values in self.schema.attributes_of(kind).items()
            ]
            for roles, labels in self.schema.by_roles(kind).items():
                label = one_of({Label(kind, label): self._ids[f"{kind} {label}"] for label in labels})
                leading = [self._argument(role, kind) for role in roles[: 2 if kind == RELATION else 1]]
                trailing = [
                    sequence(self._argument(role, kind), phrase(self._ids[f"role {role}"], Role(role)))
                    for role in roles[len(leading) :]
                ]
                patterns.append(sequence(*leading, label, *attributes, many(either(*trailing))))
        return either(*patterns)

    def _value_ids(self, kind: str, name: str, value: str | None) -> Ids:
        return self._ids[_symbol(kind, name, value)] if value else ()

    def _argument(self, role: str, kind: str) -> Pattern:
        place = either(span, phrase(self._ids["implicit"], ((),))) if role in self.schema.implicit else span
        types = [None] if kind == ENTITY else self.schema.types_of(role)
        return sequence(place, one_of({type: self._ids[f"type {type}"] if type else () for type in types}))

    def span_reader(self, source: Source) -> Positions:
        return Positions(source, len(self.symbols), self.schema.discontinuous, self._ids.get("and", ()))

    def objects(self, units: list[Fields], text: str) -> Iterator[Object]:
        for fields in units:
            (label,) = (field for field in fields if isinstance(field, Label))
            roles = self.schema.labels(label.kind)[label.name][: 2 if label.kind == RELATION else 1]
            roles += [field.name for field in fields if isinstance(field, Role)]
            arguments = [
                Argument.at(text, roles.pop(0), field[0], following if isinstance(following, str) else None)
                for field, following in pairwise(fields)
                if isinstance(field, tuple)
            ]
            attributes = {field.name: field.value for field in fields if isinstance(field, Attribute) and field.value}
            yield Object(label.kind, label.name, tuple(arguments), attributes=attributes)


def _symbol(kind: str, name: str, value: str) -> str:
    return f"value {(kind, name, value)}"


@dataclass(frozen=True)
class Attribute:
    name: str
    value: str | None


@dataclass(frozen=True)
class Label:
    kind: str
    name: str


@dataclass(frozen=True)
class Role:
    name: str


@dataclass(frozen=True)
class Positions:
    """Reads and writes a span as the positions of its first and last subword, plus `offset`.

    A discontinuous argument lists its spans from left to right, with `separator` between them.
    """

    source: Source
    offset: int
    discontinuous: bool
    separator: Ids

    def write(self, spans: Mention) -> Ids:
        ids: Ids = ()
        for fragment in spans:
            first, last = self.source.cover(fragment)
            ids += (*(self.separator if ids else ()), self.offset + first, self.offset + last)
        return ids

    def allowed_ids(self, read: Ids) -> list[int]:
        starts, ends = self.source.start_positions, self.source.end_positions
        step = len(read) % (2 + len(self.separator))
        if step == 1:
            positions = ends[bisect_left(ends, read[-1] - self.offset) :]
        elif not read:
            positions = starts
        elif self.discontinuous:
            positions = starts[bisect_right(starts, max(read) - self.offset) :]
            if step == 2 and positions:
                return list(self.separator)
        else:
            positions = []
        return [self.offset + position for position in positions]

    def advance(self, read: Ids, id: int) -> Ids | None:
        return (*read, id) if id in self.allowed_ids(read) else None

    def mentions(self, read: Ids) -> tuple[Mention, ...]:
        positions = [id - self.offset for id in read if id >= self.offset]
        if len(positions) % 2 or read[-1] < self.offset:
            return ()
        return (tuple(map(self.source.span, positions[::2], positions[1::2], strict=False)),)
