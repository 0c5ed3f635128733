"""The classes of a `spans` model: the tags of its spans, the links between those, and the values of attributes."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ..records import ENTITY, EVENT, RELATION, TRIGGER
from ..schema import FREE_ARGUMENTS, Schema

FILLER = "filler"


class Tag(NamedTuple):
    """What a span can be: an entity, an event's trigger, or the filler of a role that takes no entities."""

    kind: str
    name: str
    """The label of the entity or of the event, or the filler's role."""
    type: str | None = None
    number: int = 0
    """Tells apart the events that share a label and a trigger."""


class Link(NamedTuple):
    """What a pair of tagged spans can be: a relation, or a trigger and one of its event's arguments."""

    kind: str
    name: str
    """The relation's label, or the argument's role."""
    heads: list[Tag]
    tails: list[Tag]
    symmetric: bool = False
    """If so, its head is whichever span comes first."""


class Value(NamedTuple):
    """What an attribute of a kind of object can be. None is its absence."""

    kind: str
    name: str
    value: str | None


class TagSet:
    """The tags, the links and the values of a schema. Their order is part of a stored model."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.explicit: set[Tag] = set()
        self.implicit: set[Tag] = set()
        """The tags that a span of the text can have, and those that an implicit argument can."""
        entities = [self._tag(Tag(ENTITY, label), roles[0]) for label, roles in schema.entities.items()]
        triggers = [
            self._tag(Tag(TRIGGER, label, type, number), roles[0])
            for label, roles in schema.events.items()
            for type in self._types(roles[:1])
            for number in range(schema.events_per_trigger)
        ]
        self.links = [*self._relations(), *self._event_arguments(triggers)]
        linked = (tag for link in self.links for tag in (*link.heads, *link.tails))
        self.tags = list(dict.fromkeys([*entities, *triggers, *linked]))
        self.values = [
            Value(kind, name, value)
            for kind in schema.kinds
            for name, values in schema.attributes_of(kind).items()
            for value in values
        ]
        self.words = [(*each[:2], word) for each in self.values for word in self.words_of(each)]
        self.words = [word for word, count in Counter(self.words).items() if count > 1]
        """The words that several values of one attribute have, each after that attribute's kind and name."""

    def words_of(self, value: Value) -> list[str]:
        """`DISPLAY#PRICE` has the words display and price."""
        return list(dict.fromkeys(re.findall(r"\w+", self.schema.name(value.value)))) if value.value else []

    def takes_entities(self, kind: str) -> bool:
        """Whether the explicit arguments of relations, or of events, are entities."""
        return FREE_ARGUMENTS[kind] in self.schema.forbid

    def _relations(self) -> Iterator[Link]:
        for label, roles in self.schema.relations.items():
            symmetric = label in self.schema.symmetric
            heads, tails = (self._fillers(RELATION, role, roles if symmetric else [role]) for role in roles)
            yield Link(RELATION, label, heads, tails, symmetric)

    def _event_arguments(self, triggers: list[Tag]) -> Iterator[Link]:
        for role in self.schema.event_roles:
            heads = [tag for tag in triggers if role in self.schema.events[tag.name][1:]]
            yield Link(EVENT, role, heads, self._fillers(EVENT, role, [role]))

    def _fillers(self, kind: str, role: str, alike: list[str]) -> list[Tag]:
        """The tags of what can fill `role`, which is whatever can fill one of the roles `alike`."""
        types = self._types(alike)
        own = [Tag(FILLER, role, type) for type in types]
        may_be_implicit = any(each in self.schema.implicit for each in alike)
        if may_be_implicit:
            self.implicit.update(own)
        if not self.takes_entities(kind):
            self.explicit.update(own)
            return own
        entities = [Tag(ENTITY, label) for label in self.schema.entities if label in types or None in types]
        return entities + own if may_be_implicit else entities

    def _types(self, roles: list[str]) -> list[str | None]:
        return sorted({type for role in roles for type in self.schema.types_of(role)}, key=lambda type: type or "")

    def _tag(self, tag: Tag, role: str) -> Tag:
        self.explicit.add(tag)
        if role in self.schema.implicit:
            self.implicit.add(tag)
        return tag
