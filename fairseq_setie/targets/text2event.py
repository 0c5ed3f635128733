"""`text2event`: events as a bracketed tree (after Lu et al. 2021).

( ( attack raided ( attacker rebels ) ( place Goma ) ) )
"""

from collections.abc import Iterator, Sequence
from random import Random

from ..records import EVENT, Object
from ..schema import Schema
from ..text.sources import Source
from ..text.tokenizer import Tokenizer
from .brackets import Bracketed, branches
from .grammar import Fields, Pattern, either, phrase
from .text import Placer, copy
from .units import Unit


class Text2Event(Bracketed):
    kinds = (EVENT,)

    def __init__(self, schema: Schema, tokenizer: Tokenizer, noise: float = 0.0) -> None:
        super().__init__(schema, tokenizer, noise)
        self.prompt = tokenizer.ids("event:")
        self._labels, self._roles = self.spelt(schema.events), self.spelt(schema.event_roles)

    def units(self, objects: Sequence[Object], source: Source, random: Random) -> list[Unit]:
        units = []
        for item in objects:
            trigger, *arguments = item.arguments
            leaves = [(self._roles[argument.role], copy(argument, source)) for argument in arguments]
            units.append(self.branch(self._labels[item.label], copy(trigger, source), leaves))
        return units

    def unit_pattern(self) -> Pattern:
        patterns = []
        for label, ids in sorted(self._labels.items(), key=lambda item: -len(item[1])):
            roles = {role: self._roles[role] for role in self.schema.events[label][1:]}
            patterns.append(self.branch_pattern(phrase(ids, label), roles))
        return either(*patterns)

    def objects(self, units: list[Fields], text: str) -> Iterator[Object]:
        placer = Placer()
        return (self.event(branch.label, branch, placer, text) for branch in branches(units))
