from itertools import combinations, permutations
from random import Random

import Levenshtein
import pytest

from fairseq_setie import nearest_orderings


def spelt(units, ordering):
    return tuple(id for index in ordering for id in units[index])


def distances(units, orderings):
    reference = spelt(units, range(len(units)))
    return sorted(Levenshtein.distance(reference, each) for each in {spelt(units, ordering) for ordering in orderings})


def random_units(random, count):
    return [[random.randrange(6) for _ in range(random.randint(1, 5))] for _ in range(count)]


def swaps(ordering):
    for i, j in combinations(range(len(ordering)), 2):
        swapped = list(ordering)
        swapped[i], swapped[j] = swapped[j], swapped[i]
        yield tuple(swapped)


@pytest.mark.parametrize(
    ("units", "k", "expected"),
    [
        ([], 6, [()]),
        ([[1, 2]], 6, [(0,)]),
        ([[1], [2]], 6, [(0, 1), (1, 0)]),
        ([[1], [1]], 6, [(0, 1)]),
        ([[1], [2], [3]], 1, [(0, 1, 2)]),
        ([[1, 2, 3], [4, 5, 6], [4, 5, 7]], 2, [(0, 1, 2), (0, 2, 1)]),
        ([[1], [2], [3]], 3, [(0, 1, 2), (0, 2, 1), (1, 0, 2)]),  # all at distance 2: the smaller tuples win
        ([[2**40], [-1]], 2, [(0, 1), (1, 0)]),
    ],
)
def test_small_cases(units, k, expected):
    assert nearest_orderings(units, k) == expected


@pytest.mark.parametrize("count", range(2, 8))
def test_exact_up_to_seven_units(count):
    random = Random(count)
    for _ in range(5):
        units, k = random_units(random, count), random.randint(2, 12)
        assert distances(units, nearest_orderings(units, k)) == distances(units, permutations(range(count)))[:k]


@pytest.mark.parametrize("count", range(8, 13))
def test_never_worse_than_single_and_double_swaps(count):
    random = Random(count)
    once = list(swaps(range(count)))
    pool = once + [twice for ordering in once for twice in swaps(ordering)]
    for k in (6, 40):
        units = random_units(random, count)
        ours, theirs = distances(units, nearest_orderings(units, k)), distances(units, pool)[:k]
        assert all(mine <= other for mine, other in zip(ours, theirs, strict=True))


@pytest.mark.parametrize(("count", "k"), [(13, 6), (13, 200), (130, 6)])
def test_large_sets_get_k_distinct_orderings(count, k):
    units = random_units(Random(0), count)
    orderings = nearest_orderings(units, k)
    assert orderings[0] == tuple(range(count))
    assert all(sorted(ordering) == list(range(count)) for ordering in orderings)
    assert len({spelt(units, ordering) for ordering in orderings}) == k


def test_k_must_be_positive():
    with pytest.raises(ValueError, match="at least 1"):
        nearest_orderings([[1]], 0)


def test_the_comparisons_grow_with_the_number_of_units_and_no_faster(monkeypatch):
    calls, distance = [], Levenshtein.distance
    monkeypatch.setattr(Levenshtein, "distance", lambda *pair, **hints: calls.append(1) or distance(*pair, **hints))

    def work(count):
        calls.clear()
        assert len(set(nearest_orderings([[id, id, 0] for id in range(1, count)], 6))) == 6
        return len(calls)

    assert work(2000) < 12 * work(200)
