"""The five strategies that choose the orderings of a set's units (section 3.3 of the set-learning paper)."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random

from ..targets.units import Ids, Ordering, Unit, pieces_of, spell
from .orderings import distance, nearest_among, nearest_orderings

STRATEGIES = ("top-k", "random", "fixed-random", "random*", "fixed-random*")
_DRAWS = 20
"""The most draws for each random ordering wanted, since a small set may have too few distinct orderings."""


@dataclass(frozen=True)
class Sampling:
    strategy: str = "top-k"
    count: int = 6
    nested: bool = False
    """Whether the parts of a unit move too."""

    @property
    def changes_each_epoch(self) -> bool:
        return self.strategy.startswith("random")

    def orderings(self, units: Sequence[Unit], seed: str) -> list[Ordering]:
        """Up to `count` orderings that differ in their tokens, as indices into `pieces_of(units)`."""
        pieces = pieces_of(units)
        edges = [0, *accumulate(len(unit.parts) + 2 for unit in units)]
        groups = [tuple(range(edges[i], edges[i + 1])) for i in range(len(units))]
        if self.strategy == "top-k":
            return self._nearest(pieces, groups)
        distinct: dict[Ids, Ordering] = {}
        for ordering in self._draws(groups, Random(seed)):
            distinct.setdefault(spell(pieces, ordering), ordering)
            if len(distinct) == self.count:
                break
        return list(distinct.values())

    def _nearest(self, pieces: list[Ids], groups: list[Ordering]) -> list[Ordering]:
        outer = nearest_orderings([spell(pieces, group) for group in groups], self.count)
        pool = [spell(groups, ordering) for ordering in outer]
        if not self.nested:
            return pool
        reference = pool[0]
        for *_, moved, head, tail in heapq.nsmallest(self.count, self._inner_moves(pieces, groups)):
            pool.append((*reference[: head + 1], *moved, *reference[tail:]))
        return nearest_among(pieces, self.count, pool)

    def _inner_moves(self, pieces: list[Ids], groups: list[Ordering]) -> Iterator[tuple[int, int, Ordering, int, int]]:
        """Yield the nearest reorderings of each unit's parts, as (distance, -head, parts, head, tail).

        `head` and `tail` index the unit's first and last piece. The tuples sort as the whole orderings would.
        """
        for head, *parts, tail in groups:
            for inner in nearest_orderings([pieces[part] for part in parts], self.count)[1:]:
                moved = tuple(parts[index] for index in inner)
                yield distance(spell(pieces, parts), spell(pieces, moved)), -head, moved, head, tail

    def _draws(self, groups: list[Ordering], random: Random) -> Iterator[Ordering]:
        if self.strategy.endswith("*"):
            yield spell(groups, range(len(groups)))
        for _ in range(_DRAWS * self.count if self.nested or len(groups) > 1 else 1):
            ordering: list[int] = []
            for head, *parts, tail in random.sample(groups, len(groups)):
                ordering += [head, *(random.sample(parts, len(parts)) if self.nested else parts), tail]
            yield tuple(ordering)
