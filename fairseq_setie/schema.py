"""The schema: which labels, roles, types and attributes exist, and what they are called in words."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from .records import ENTITY, EVENT, KINDS, RELATION, Object, Record

_USUAL_NAMES = {
    "POS": "positive",
    "NEG": "negative",
    "NEU": "neutral",
    "PER": "person",
    "PEOP": "person",
    "LOC": "location",
    "ORG": "organization",
    "MISC": "miscellaneous",
}

SELF_RELATIONS, MULTIPLE_RELATIONS = "self-relations", "multiple-relations"
MULTIPLE_TYPES, OVERLAPS = "multiple-types", "overlapping-entities"
FREE_ARGUMENTS = {RELATION: "free-relation-arguments", EVENT: "free-event-arguments"}
RULES = {
    SELF_RELATIONS: {RELATION},
    MULTIPLE_RELATIONS: {RELATION},
    MULTIPLE_TYPES: {ENTITY},
    OVERLAPS: {ENTITY},
    FREE_ARGUMENTS[RELATION]: {ENTITY, RELATION},
    FREE_ARGUMENTS[EVENT]: {ENTITY, EVENT},
}
"""What a schema can forbid, each with the kinds of object that it concerns. A free argument is no entity."""


@dataclass
class Schema:
    entities: dict[str, list[str]] = field(default_factory=dict)
    """Each entity label, with the role of its argument."""
    relations: dict[str, list[str]] = field(default_factory=dict)
    """Each relation label, with the roles of its two arguments."""
    events: dict[str, list[str]] = field(default_factory=dict)
    """Each event label, with the role of its trigger and then the roles that its arguments may have."""
    types: dict[str, list[str | None]] = field(default_factory=dict)
    """For a relation or event role, the entity types that may fill it. None stands for no type."""
    attributes: dict[str, dict[str, list[str | None]]] = field(default_factory=dict)
    """For a kind, the values of each attribute, whatever the label. None stands for its absence."""
    implicit: list[str] = field(default_factory=list)
    """The roles whose argument may be implicit."""
    discontinuous: bool = False
    """Whether an argument may have several spans."""
    symmetric: list[str] = field(default_factory=list)
    """The relation labels whose arguments may be swapped."""
    names: dict[str, str] = field(default_factory=dict)
    """What to call a label, role or type in words, where `name` would derive it badly from its spelling."""
    forbid: list[str] = field(default_factory=list)
    """Those of `RULES` that no output has. Preparing adds all that the training data never shows."""
    allow: list[str] = field(default_factory=list)
    """Those of `RULES` that stay possible even so."""
    longest_argument: int = 0
    """The most characters of an argument, not counting white space."""
    events_per_trigger: int = 1
    """The most events that have one label and one trigger."""

    def labels(self, kind: str) -> dict[str, list[str]]:
        return {ENTITY: self.entities, RELATION: self.relations, EVENT: self.events}[kind]

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in KINDS if self.labels(kind)]

    @property
    def rules(self) -> list[str]:
        """Those of `RULES` that concern its kinds."""
        return [rule for rule, kinds in RULES.items() if kinds <= set(self.kinds)]

    @property
    def all_types(self) -> list[str]:
        return sorted({type for types in self.types.values() for type in types if type})

    @property
    def event_roles(self) -> list[str]:
        return sorted({role for roles in self.events.values() for role in roles[1:]})

    def by_roles(self, kind: str) -> dict[tuple[str, ...], list[str]]:
        """The labels of `kind`, grouped by their roles."""
        groups: dict[tuple[str, ...], list[str]] = {}
        for label, roles in self.labels(kind).items():
            groups.setdefault(tuple(roles), []).append(label)
        return groups

    def types_of(self, role: str) -> list[str | None]:
        return self.types.get(role, [None])

    def attributes_of(self, kind: str) -> dict[str, list[str | None]]:
        return self.attributes.get(kind, {})

    @property
    def attribute_names(self) -> frozenset[tuple[str, str]]:
        """The kind and the name of each attribute."""
        return frozenset((kind, name) for kind, names in self.attributes.items() for name in names)

    def name(self, label: str) -> str:
        """`label` in words: `OrgBased_In` is "org based in"."""
        if known := self.names.get(label) or _USUAL_NAMES.get(label.upper()):
            return known
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_./:-]", " ", label)
        return " ".join(spaced.lower().split()) or label

    def learn(self, objects: Iterable[Object]) -> None:
        """Add all that one text's `objects` show. Raises `ValueError` if a label's roles conflict."""
        events: set[Object] = set()
        for item in objects:
            roles = [argument.role for argument in item.arguments]
            known = self.labels(item.kind).setdefault(item.label, roles[:1] if item.kind == EVENT else roles)
            if item.kind == EVENT:
                known[1:] = sorted({*known[1:], *roles[1:]})
                events.add(item)
            if known[0] != roles[0] or (item.kind == RELATION and known != roles):
                raise ValueError(f"the {item.kind} {item.label} has the roles {roles} here, but {known} elsewhere")
            self._learn_attributes(item)
            for argument in item.arguments:
                self.discontinuous |= len(argument.spans) > 1
                self.longest_argument = max(self.longest_argument, argument.width)
                if argument.implicit and argument.role not in self.implicit:
                    self.implicit.append(argument.role)
                if item.kind != ENTITY and argument.type not in self.types.setdefault(argument.role, []):
                    self.types[argument.role].append(argument.type)
        triggers = Counter((item.label, item.arguments[0]) for item in events)
        self.events_per_trigger = max(1, self.events_per_trigger, *triggers.values())

    def _learn_attributes(self, item: Object) -> None:
        is_first = item.kind not in self.attributes
        known = self.attributes.setdefault(item.kind, {})
        for name in *known, *item.attributes:
            values = known.setdefault(name, [] if is_first else [None])  # the earlier objects lacked it
            if (value := item.attributes.get(name)) not in values:
                values.append(value)

    def covers(self, item: Object) -> bool:
        """Whether it has nothing to learn from `item`, other than the length of an argument."""
        grown = deepcopy(self)
        try:
            grown.learn([item])
        except ValueError:
            return False
        return replace(grown, longest_argument=self.longest_argument).only(KINDS) == self.only(KINDS)

    def only(self, kinds: Collection[str]) -> Schema:
        """A copy with only the labels of `kinds`, sorted so that it does not depend on the order of the data."""
        entities, relations, events = (
            dict(sorted(self.labels(kind).items()) if kind in kinds else ()) for kind in KINDS
        )
        attributes = {
            kind: {name: sorted(values, key=lambda value: value or "") for name, values in sorted(named.items())}
            for kind in KINDS
            if kind in kinds and (named := self.attributes_of(kind))
        }
        return deepcopy(replace(self, entities=entities, relations=relations, events=events, attributes=attributes))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def aligned(records: Iterable[Record], roles: dict[str, list[str]]) -> Iterator[Record]:
    """Swap the arguments of each relation whose roles are the reverse of those that `roles` gives its label.

    A label that `roles` lacks is added to it, with the order in which it is first seen.
    """

    def turned(item: Object) -> Object:
        listed = [argument.role for argument in item.arguments]
        if item.kind == RELATION and roles.setdefault(item.label, listed) == listed[::-1] != listed:
            return replace(item, arguments=item.arguments[::-1])
        return item

    return (replace(record, objects=tuple(map(turned, record.objects))) for record in records)
