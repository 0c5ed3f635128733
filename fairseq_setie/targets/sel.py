"""`sel`: UIE's structured extraction language (after Lu et al. 2022).

    source      <spot> aspect <spot> opinion <asoc> negative … <text> The soup was cold .
    target      ( ( aspect : soup ( negative : cold ) ) ( opinion : cold ) )

A spot is an entity, a relation's argument (named by its type, or else its role) or an event's trigger. Its
associations are the relations that it heads, or the event's arguments.
"""

from collections.abc import Container, Iterator, Sequence
from random import Random

from ..records import ENTITY, EVENT, RELATION, Argument, Object, Span
from ..schema import Schema
from ..text.sources import Source
from ..text.tokenizer import Tokenizer
from .brackets import Bracketed, Branch, branches
from .grammar import Fields, Mention, Pattern, either, phrase, span
from .text import Placer, copy
from .units import Ids, Unit

Spot = tuple[str, str]
"""ENTITY or EVENT, and a name."""


class Sel(Bracketed):
    takes_noise = True

    def __init__(self, schema: Schema, tokenizer: Tokenizer, noise: float = 0.0) -> None:
        super().__init__(schema, tokenizer, noise)
        self.colon, self._null = self.marker("<extra_id_5>", ":"), self.marker("<extra_id_6>", "none")
        self._allowed: dict[Spot, list[str]] = {(ENTITY, label): [] for label in schema.entities}
        for label, (head, tail) in schema.relations.items():
            for type in schema.types_of(head):
                self._allowed.setdefault((ENTITY, type or head), []).append(label)
            for type in schema.types_of(tail):
                self._allowed.setdefault((ENTITY, type or tail), [])
        self._allowed |= {(EVENT, label): roles[1:] for label, roles in schema.events.items()}
        self._spots = self.spelt(self._allowed, lambda spot: spot[1])
        self._associations = self.spelt(name for names in self._allowed.values() for name in names)
        for marker, phrases in (("<spot>", self._spots.values()), ("<asoc>", self._associations.values())):
            self.prompt += tuple(id for ids in phrases for id in self.marker(marker, marker.strip("<>")) + ids)
        self.prompt += self.marker("<extra_id_2>", "text")

    def units(self, objects: Sequence[Object], source: Source, random: Random) -> list[Unit]:
        spots: dict[tuple[Span, Spot, int], tuple[Ids, list[tuple[str, Ids]]]] = {}

        def spot(argument: Argument, name: Spot, event: int = 0) -> list[tuple[str, Ids]]:
            return spots.setdefault((argument.spans[0], name, event), (copy(argument, source), []))[1]

        for number, item in enumerate(objects):
            first, *others = item.arguments
            if item.kind == EVENT:
                spot(first, (EVENT, item.label), number).extend((each.role, copy(each, source)) for each in others)
            elif item.kind == RELATION:
                spot(first, (ENTITY, first.type or first.role)).append((item.label, copy(others[0], source)))
                spot(others[0], (ENTITY, others[0].type or others[0].role))
            else:
                spot(first, (ENTITY, item.label))

        units = []
        for (_, name, _), (text, leaves) in sorted(spots.items()):
            self._add_noise(leaves, {label: (label, self._null) for label in self._allowed[name]}, dict(leaves), random)
            units.append(
                self.branch(self._spots[name], text, [(self._associations[label], ids) for label, ids in leaves])
            )
        rejections = {name: self.branch(ids, self._null, []) for name, ids in self._spots.items()}
        self._add_noise(units, rejections, {name for _, name, _ in spots}, random)
        return units

    def _add_noise[Name, Item](
        self, items: list[Item], rejections: dict[Name, Item], present: Container[Name], random: Random
    ) -> None:
        """Rejection noise: for each item, with probability `noise`, insert an absent label with the null span."""
        absent = [rejection for name, rejection in rejections.items() if name not in present]
        wanted = sum(random.random() < self.noise for _ in items)
        for rejection in random.sample(absent, min(wanted, len(absent))):
            items.insert(random.randint(0, len(items)), rejection)

    def unit_pattern(self) -> Pattern:
        text = either(span, phrase(self._null, ())) if self.noise else span
        patterns = []
        for name, labels in self._allowed.items():
            leaves = {label: self._associations[label] for label in labels}
            patterns.append(self.branch_pattern(phrase(self._spots[name], name), leaves, text))
        return either(*patterns)

    def objects(self, units: list[Fields], text: str) -> Iterator[Object]:
        parsed, placer = branches(units), Placer()
        for branch in parsed:
            kind, name = branch.label
            if kind == EVENT:
                yield self.event(name, branch, placer, text)
                continue
            if name in self.schema.entities:
                mention = placer.first(branch.label, branch.mentions)
                yield Object(ENTITY, name, (Argument.at(text, self.schema.entities[name][0], mention),))
            for label, tails in branch.leaves:
                head_role, tail_role = self.schema.relations[label]
                head_type = name if name in self.schema.types_of(head_role) else None
                for tail_type in self._types(tail_role, tails, parsed)[:1]:
                    head, tail = placer.closest_pair(label, branch.mentions, tails)
                    pair = (
                        Argument.at(text, head_role, head, head_type),
                        Argument.at(text, tail_role, tail, tail_type),
                    )
                    yield Object(RELATION, label, pair)

    def _types(self, role: str, mentions: tuple[Mention, ...], parsed: list[Branch]) -> list[str | None]:
        """The types that a relation's tail may have: the role's only type, or else those of the spots at that span."""
        allowed = self.schema.types_of(role)
        spotted = [branch.label for branch in parsed if branch.mentions == mentions]
        return [type for type in allowed if len(allowed) == 1 or (ENTITY, type or role) in spotted]
