"""Rewards for Seq2Set (section 3.5 of the set-learning paper): the F1 of what a model generates."""

from collections.abc import Sequence
from typing import Any, Protocol

from ..records import ENTITY, RELATION, TRIGGER, Object
from ..schema import Schema
from ..scoring import Counts, Rule, count
from ..scoring.measures import ARGUMENT
from ..targets.sequence import SequenceTarget
from ..targets.units import Example
from ..text.sources import Source

Steps = Sequence[Any]
"""What a model generates, with its end: ids, or whole candidates."""


class Parser(Protocol):
    """A target format that can read what a model generates."""

    schema: Schema

    def parse(self, steps: Steps, source: Source, /) -> list[Object]: ...


def advantages(sampled: Steps, greedy: Steps, example: Example, target: Parser, shaping: bool) -> list[float]:
    """For each step of `sampled`: the reward that it has yet to get, less what `greedy` has yet to get at that step.

    The baseline must follow the greedy sequence's own steps. One that followed the sample's would cancel the shaping.
    """
    ours, baseline = (rewards_to_come(ids, len(sampled), example, target, shaping) for ids in (sampled, greedy))
    return [one - other for one, other in zip(ours, baseline, strict=True)]


def rewards_to_come(ids: Steps, steps: int, example: Example, target: Parser, shaping: bool) -> list[float]:
    """The F1 of `ids` that is unpaid before each step. It is paid at the end or, with `shaping`, as it changes."""
    whole = f1(ids, example, target)
    return [whole - (f1(ids[:step], example, target) if shaping and step else 0) for step in range(steps)]


def f1(ids: Steps, example: Example, target: Parser) -> float:
    """The F1 of `ids` from 0 to 1, counting triggers and event arguments singly. A correct empty set scores 1."""
    found = target.parse(ids, example.source)
    if not example.objects:
        return float(not found)
    generated = target.schema.attribute_names if isinstance(target, SequenceTarget) else frozenset()
    rule = Rule(symmetric=frozenset(target.schema.symmetric), attributes=generated)
    counts = (count(example.objects, found, measure, rule) for measure in (ENTITY, RELATION, TRIGGER, ARGUMENT))
    return sum(counts, Counts()).f1 / 100
