"""`rebel`: relations, grouped by their head (after Huguet Cabot and Navigli 2021).

untyped     <triplet> Ana <subj> Acme <obj> employer <subj> Oslo <obj> residence
typed       <triplet> Ana <peop> Acme <org> employer <peop> Oslo <loc> residence
"""

from collections.abc import Iterator, Sequence
from random import Random

from ..records import RELATION, Argument, Object
from ..schema import Schema
from ..text.sources import Source
from ..text.tokenizer import Tokenizer
from .grammar import Fields, Pattern, either, many, one_of, phrase, sequence, span
from .text import Placer, TextTarget, copy
from .units import Ids, Unit


class Rebel(TextTarget):
    kinds = (RELATION,)

    def __init__(self, schema: Schema, tokenizer: Tokenizer, noise: float = 0.0) -> None:
        super().__init__(schema, tokenizer, noise)
        self._triplet = self.marker("<triplet>", "triplet")
        self._labels = self.spelt(schema.relations)
        typed: dict[str | None, Ids] = {
            type: self.marker(f"<type {type}>", schema.name(type)) for type in schema.all_types
        }
        untyped = self.marker("<subj>", "subject"), self.marker("<obj>", "object")
        self._markers = [typed | {None: marker} for marker in untyped]
        """For the head and for the tail, the marker of each type."""

    def units(self, objects: Sequence[Object], source: Source, random: Random) -> list[Unit]:
        groups: dict[object, tuple[Ids, list[Ids]]] = {}
        for item in objects:
            head, tail = item.arguments
            _, parts = groups.setdefault(head.spans, (self._triplet + copy(head, source), []))
            before, after = self._markers[0][head.type], self._markers[1][tail.type]
            parts.append(before + copy(tail, source) + after + self._labels[item.label])
        return [Unit(head, tuple(parts)) for head, parts in groups.values()]

    def unit_pattern(self) -> Pattern:
        parts = []
        for (head, tail), labels in self.schema.by_roles(RELATION).items():
            label = one_of({label: self._labels[label] for label in labels})
            parts.append(sequence(self._types(0, head), span, self._types(1, tail), label))
        part = either(*parts)
        return sequence(phrase(self._triplet), span, part, many(part))

    def _types(self, argument: int, role: str) -> Pattern:
        return one_of({type: self._markers[argument][type] for type in self.schema.types_of(role)})

    def objects(self, units: list[Fields], text: str) -> Iterator[Object]:
        placer = Placer()
        for heads, *fields in units:
            for at in range(0, len(fields), 4):
                head_type, tails, tail_type, label = fields[at : at + 4]
                pair = placer.closest_pair((label, head_type, tail_type), heads, tails)
                described = zip(self.schema.relations[label], pair, (head_type, tail_type), strict=True)
                yield Object(RELATION, label, tuple(Argument.at(text, *each) for each in described))
