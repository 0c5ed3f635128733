from random import Random

import pytest

from fairseq_setie.set_learning.orderings import nearest_among, nearest_orderings
from fairseq_setie.set_learning.sampling import STRATEGIES, Sampling
from fairseq_setie.targets.units import Unit, pieces_of, spell

FIVE = [Unit((id,)) for id in range(5)]
EVENT = [Unit((9,), ((1,), (2,), (3,)), (8,))]


def targets(units, sampling, seed="a"):
    return [spell(pieces_of(units), ordering) for ordering in sampling.orderings(units, seed)]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_orderings_are_distinct_and_no_more_than_exist(strategy):
    assert len(set(targets(FIVE, Sampling(strategy, 6)))) == 6
    assert sorted(targets(FIVE[:2], Sampling(strategy, 6))) == [(0, 1), (1, 0)]
    assert targets([], Sampling(strategy, 6)) == [()]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_only_top_k_and_the_starred_forms_always_hold_the_reference(strategy):
    firsts = {targets(FIVE, Sampling(strategy, 2), str(seed))[0] for seed in range(10)}
    assert (firsts == {(0, 1, 2, 3, 4)}) == (strategy in ("top-k", "random*", "fixed-random*"))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_parts_move_only_when_nested_and_stay_inside_their_unit(strategy):
    assert targets(EVENT, Sampling(strategy, 6)) == [(9, 1, 2, 3, 8)]
    nested = targets(EVENT, Sampling(strategy, 6, nested=True))
    assert len(set(nested)) == 6
    assert {(ids[0], frozenset(ids[1:4]), ids[4]) for ids in nested} == {(9, frozenset({1, 2, 3}), 8)}


def test_nested_top_k_prefers_the_smaller_change_of_either_level():
    units = [Unit((9, 9, 9), ((1,), (2,))), Unit((7, 7, 7))]
    assert targets(units, Sampling("top-k", 2, nested=True)) == [(9, 9, 9, 1, 2, 7, 7, 7), (9, 9, 9, 2, 1, 7, 7, 7)]


def test_nested_top_k_agrees_with_measuring_every_move_within_a_unit():
    random = Random(0)

    def piece():
        return tuple(random.choices(range(3), k=random.randint(1, 3)))

    for _ in range(150):
        units = [
            Unit(piece(), tuple(piece() for _ in range(random.randint(0, 4)))) for _ in range(random.randint(1, 4))
        ]
        pieces, count, head = pieces_of(units), random.randint(1, 6), 0
        pool = Sampling(count=count).orderings(units, "")
        for unit in units:
            for inner in nearest_orderings(unit.parts, count):
                pool.append((*pool[0][: head + 1], *(head + 1 + i for i in inner), *pool[0][head + 1 + len(inner) :]))
            head += len(unit.parts) + 2
        assert Sampling(count=count, nested=True).orderings(units, "") == nearest_among(pieces, count, pool)
