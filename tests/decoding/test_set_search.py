import math
from collections import defaultdict
from itertools import permutations

import numpy as np
import pytest

from fairseq_setie.decoding.set_search import search_sets


def stepping(logits_of):
    """`logits_of(source, chosen)` gives those of the candidates and of the end."""

    def step(owners, chosen):
        assert (np.diff(owners) >= 0).all()
        logits = np.array([logits_of(*each) for each in zip(owners, chosen, strict=True)])
        logits[:, :-1][chosen] = -1e4
        return logits - np.logaddexp.reduce(logits, 1, keepdims=True)

    return step


def enumerated(step, source, start):
    """The probability of each set, as the sum over every ordering of it."""
    free, mass = np.flatnonzero(~start).tolist(), defaultdict(float)
    for ordering in (each for size in range(len(free) + 1) for each in permutations(free, size)):
        chosen, log_prob = start.copy(), 0.0
        for pick in ordering:
            log_prob += step(np.array([source]), chosen[None])[0, pick]
            chosen[pick] = True
        mass[tuple(np.flatnonzero(chosen))] += math.exp(log_prob + step(np.array([source]), chosen[None])[0, -1])
    return mass


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_search_equals_the_enumeration_of_all_orderings(seed):
    random = np.random.default_rng(seed)
    table, start = random.normal(size=(3, 2**5, 6)) * 2, random.random((3, 5)) < 0.2
    step = stepping(lambda source, chosen: table[source, chosen @ 2 ** np.arange(5)])
    for source, found in enumerate(search_sets(step, start, width=10, margin=200)):
        assert {tuple(members): math.exp(x) for members, x in found} == pytest.approx(
            enumerated(step, source, start[source])
        )
        assert found == sorted(found, key=lambda each: -each.log_prob)


def test_a_narrow_search_keeps_the_size_of_a_large_and_doubtful_set():
    """Each of 30 candidates has even odds, and so a marginal of a half."""
    (found,) = search_sets(stepping(lambda *_: np.zeros(31)), np.zeros((1, 30), bool), width=4, margin=7)
    assert sum(math.exp(log_prob) for _, log_prob in found) == pytest.approx(1, abs=0.01)
    assert sum(len(members) * math.exp(log_prob) for members, log_prob in found) == pytest.approx(15, abs=0.2)


def test_unlikely_sets_are_dropped():
    step = stepping(lambda *_: np.array([9.0, 0.0, -9.0, 0.0]))
    (found,) = search_sets(step, np.zeros((1, 3), bool), width=8, margin=7)
    assert sorted(members for members, _ in found) == [[0], [0, 1]]
