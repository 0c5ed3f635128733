"""What `text2event` and `sel` share: two levels of brackets, each holding a label and a span."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..records import EVENT, Argument, Object
from ..schema import Schema
from ..text.tokenizer import Tokenizer
from .grammar import Fields, Mention, Pattern, many, one_of, phrase, sequence, span
from .text import Placer, TextTarget
from .units import Ids, Unit


class Branch(NamedTuple):
    """A parsed unit."""

    label: Any
    mentions: tuple[Mention, ...]
    leaves: list[tuple[str, tuple[Mention, ...]]]


def branches(units: list[Fields]) -> list[Branch]:
    """Turn parsed units into branches, without null spans. Sorting makes the result independent of the ordering."""
    parsed = (
        Branch(label, mentions, sorted(leaf for leaf in zip(rest[::2], rest[1::2], strict=True) if leaf[1]))
        for label, mentions, *rest in units
    )
    return sorted(branch for branch in parsed if branch.mentions)


class Bracketed(TextTarget):
    backbone = "google-t5/t5-base"
    colon: Ids = ()
    """The ids between a label and its span."""

    def __init__(self, schema: Schema, tokenizer: Tokenizer, noise: float = 0.0) -> None:
        super().__init__(schema, tokenizer, noise)
        self.opening, self.closing = self.marker("<extra_id_0>", "("), self.marker("<extra_id_1>", ")")

    def branch(self, label: Ids, text: Ids, leaves: Sequence[tuple[Ids, Ids]]) -> Unit:
        parts = tuple(self.opening + name + self.colon + ids + self.closing for name, ids in leaves)
        return Unit(self.opening + label + self.colon + text, parts, self.closing)

    def branch_pattern(self, label: Pattern, leaves: Mapping[str, Ids], text: Pattern = span) -> Pattern:
        opening, colon, closing = phrase(self.opening), phrase(self.colon), phrase(self.closing)
        # A bracket that no label can follow would be a dead end for the search.
        inside = many(sequence(opening, one_of(leaves), colon, text, closing)) if leaves else sequence()
        return sequence(opening, label, colon, text, inside, closing)

    def event(self, label: str, branch: Branch, placer: Placer, text: str) -> Object:
        roles = [self.schema.events[label][0], *(role for role, _ in branch.leaves)]
        placed = zip(roles, placer.event(label, branch.mentions, branch.leaves), strict=True)
        return Object(EVENT, label, tuple(Argument.at(text, role, mention) for role, mention in placed))
