"""Rewards for Seq2Set (section 3.5 of the set-learning paper): the F1 of what a model generates."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .blueprint import Blueprint
from .decoding.predict import Decoding, hypotheses
from .examples import Example
from .modeling.interface import SetModel
from .records import ENTITY, RELATION, TRIGGER
from .sampling import Ids
from .scoring import Counts, Rule, count
from .scoring.measures import ARGUMENT

# The loss takes its probabilities over all ids, so the samples must come from those too.
_ONE = Decoding(beam=1, constrained=False)


def rollouts(
    model: SetModel, blueprint: Blueprint, examples: Sequence[Example], shaping: bool
) -> tuple[list[Ids], Tensor, Tensor]:
    """For each example: a sampled sequence, its rewards [examples, steps], and the F1 of the greedy sequence."""
    sources = [example.source for example in examples]
    drawn, greedy = (
        [each[0].ids for each in hypotheses(model, blueprint, sources, _ONE, sample)] for sample in (True, False)
    )
    rewards = [
        torch.tensor(step_rewards(ids, example, blueprint, shaping))
        for ids, example in zip(drawn, examples, strict=True)
    ]
    baselines = [f1(ids, example, blueprint) for ids, example in zip(greedy, examples, strict=True)]
    return drawn, pad_sequence(rewards, batch_first=True), torch.tensor(baselines)


def step_rewards(ids: Ids, example: Example, blueprint: Blueprint, shaping: bool) -> list[float]:
    """They sum to the F1 of `ids`. It is paid at the end or, with `shaping`, as each step changes it."""
    potentials = [f1(ids[:length], example, blueprint) if shaping else 0.0 for length in range(1, len(ids))]
    potentials = [0.0, *potentials, f1(ids, example, blueprint)]
    return [after - before for before, after in pairwise(potentials)]


def f1(ids: Ids, example: Example, blueprint: Blueprint) -> float:
    """Over the whole set, in which an event's trigger and arguments each count. 1 for rightly finding nothing."""
    found = blueprint.target.parse(ids, example.source)
    if not example.objects:
        return float(not found)
    rule = Rule(symmetric=frozenset(blueprint.schema.symmetric))
    counts = (count(example.objects, found, measure, rule) for measure in (ENTITY, RELATION, TRIGGER, ARGUMENT))
    return sum(counts, Counts()).f1 / 100
