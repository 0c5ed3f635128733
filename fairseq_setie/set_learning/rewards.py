"""Rewards for Seq2Set (section 3.5 of the set-learning paper): the F1 of what a model generates."""

from itertools import pairwise

from ..records import ENTITY, RELATION, TRIGGER
from ..scoring import Counts, Rule, count
from ..scoring.measures import ARGUMENT
from ..targets.sequence import SequenceTarget
from ..targets.units import Example, Ids


def step_rewards(ids: Ids, example: Example, target: SequenceTarget, shaping: bool) -> list[float]:
    """A reward for each of `ids`, summing to their F1: all at the last step or, with `shaping`, each step's change."""
    potentials = [f1(ids[:length], example, target) if shaping else 0.0 for length in range(1, len(ids))]
    potentials = [0.0, *potentials, f1(ids, example, target)]
    return [after - before for before, after in pairwise(potentials)]


def f1(ids: Ids, example: Example, target: SequenceTarget) -> float:
    """The F1 of `ids` from 0 to 1, counting triggers and event arguments singly. A correct empty set scores 1."""
    found = target.parse(ids, example.source)
    if not example.objects:
        return float(not found)
    rule = Rule(symmetric=frozenset(target.schema.symmetric))
    counts = (count(example.objects, found, measure, rule) for measure in (ENTITY, RELATION, TRIGGER, ARGUMENT))
    return sum(counts, Counts()).f1 / 100
