"""The orderings nearest the reference: permutation sampling in section 2.2 of the set-learning paper."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, permutations

from ..targets.units import Ordering

_EXACT = 7
"""Up to this many units, all permutations are compared."""
_ALL_SWAPS = 12
"""Up to this many units, the search starts from every single and double swap."""
_CHEAP_SWAPS = 24
"""With more units, the search uses only this many swaps: those that change the fewest tokens."""
_ALL_PAIRS = 160
"""Up to this many units, cheap swaps are sought among all pairs. No window of the benchmarks has more."""
_REACH = 8
"""With more units, they are sought only among units at most this far apart, which keeps the cost linear."""


def nearest_orderings(units: Sequence[Sequence[int]], k: int) -> list[Ordering]:
    """Choose the orderings of a set to train on: the `k` that are nearest the given order by token edit distance.

    This is the permutation sampling of Li et al. (2023), section 2.2. It is exact for up to 7 units. For more, it
    searches by swapping units, and may miss a nearer ordering.

    Args:
        units: The token ids of each element of the set, in the reference order.
        k: The most orderings to return.

    Returns:
        Tuples of indices into `units`: the reference order, then the others by distance, with ties in tuple order.
        Orderings that spell the same tokens count once, so there may be fewer than `k`.

    Raises:
        ValueError: `k` is less than 1.

    Example:
        >>> from fairseq_setie import nearest_orderings
        >>> units = [[5, 6], [7, 8], [7, 9]]
        >>> orderings = nearest_orderings(units, k=2)
        >>> orderings
        [(0, 1, 2), (0, 2, 1)]
        >>> [id for index in orderings[1] for id in units[index]]  # the target of the second
        [5, 6, 7, 9, 7, 8]
    """
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    reference = tuple(range(len(units)))
    if k == 1 or len(units) < 2:
        return [reference]
    spelt = _spell(units)
    if len(units) <= _EXACT:
        return _nearest(spelt, k, permutations(reference))
    if len(units) <= _ALL_SWAPS:
        swaps = list(combinations(reference, 2))
        pool = {twice for once in _swapped(reference, swaps) for twice in (once, *_swapped(once, swaps))}
    else:
        swaps, pool = _cheap_swaps(spelt, max(k, _CHEAP_SWAPS)), set()
    return _nearest(spelt, k, pool | {reference}, lambda ordering: _swapped(ordering, swaps))


def nearest_among(units: Sequence[Sequence[int]], k: int, pool: Iterable[Ordering]) -> list[Ordering]:
    """As `nearest_orderings`, but chosen from `pool`, which must hold the reference."""
    return _nearest(_spell(units), k, pool)


def distance(one: Sequence[int], other: Sequence[int]) -> int:
    """The edit distance of two token sequences."""
    import Levenshtein

    return Levenshtein.distance(*_spell([one, other]))


def _nearest(
    spelt: list[str],
    k: int,
    pool: Iterable[Ordering],
    neighbours: Callable[[Ordering], Iterable[Ordering]] = lambda _: (),
) -> list[Ordering]:
    """Best-first search: each ordering that is taken from the pool adds its neighbours to it."""
    import Levenshtein

    reference, seen = "".join(spelt), set()
    frontier: list[tuple[int, Ordering]] = []
    taken: list[tuple[int, Ordering]] = []
    while len(taken) < k:
        for ordering in sorted(pool):
            spelling = "".join([spelt[index] for index in ordering])
            if spelling not in seen:
                seen.add(spelling)
                heapq.heappush(frontier, (Levenshtein.distance(reference, spelling), ordering))
        if not frontier:
            break
        taken.append(heapq.heappop(frontier))
        pool = neighbours(taken[-1][1])
    return [ordering for _, ordering in sorted(taken)]


def _spell(units: Sequence[Sequence[int]]) -> list[str]:
    """Each unit as a string with one character for each token, which is what Levenshtein is fastest on."""
    alphabet: dict[int, str] = {}
    return ["".join([alphabet.setdefault(int(id), chr(len(alphabet))) for id in unit]) for unit in units]


def _cheap_swaps(spelt: list[str], count: int) -> list[tuple[int, int]]:
    import Levenshtein

    def cost(swap: tuple[int, int]) -> int:
        first, second = spelt[swap[0]], spelt[swap[1]]
        if swap[1] == swap[0] + 1:
            return Levenshtein.distance(first + second, second + first)
        return 2 * Levenshtein.distance(first, second)

    size = len(spelt)
    reach = size if size <= _ALL_PAIRS else _REACH
    swaps = [(i, j) for i in range(size) for j in range(i + 1, min(i + 1 + reach, size)) if spelt[i] != spelt[j]]
    return heapq.nsmallest(count, swaps, key=cost)


def _swapped(ordering: Ordering, swaps: list[tuple[int, int]]) -> Iterator[Ordering]:
    for i, j in swaps:
        result = list(ordering)
        result[i], result[j] = result[j], result[i]
        yield tuple(result)
