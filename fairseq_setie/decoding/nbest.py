"""N-best lists: the prediction for a record, and the other sets that the search found likely."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ..records import Object
from ..schema import Schema
from ..targets.rules import consistent
from .calibration import Calibration
from .choice import choose
from .marginals import Sets
from .options import Decoding

Weighed = tuple[float, list[Object]]
"""The log-probability of a set of objects, and the set."""


def n_best(
    windows: Sequence[Sets], calibration: Calibration, decoding: Decoding, schema: Schema, n: int
) -> list[list[Object]]:
    """Up to `n` distinct sets for the windows of one record: the prediction, and then the likeliest others.

    A set's probability is the sum over its orderings, and the product over the windows.
    """
    predicted = choose(windows, calibration, decoding, schema)
    likeliest: list[Weighed] = [(0.0, [])]
    for sets in windows:
        here = _distinct(sets, calibration, schema)
        joined = [(first + second, before + objects) for first, before in likeliest for second, objects in here]
        likeliest = sorted(joined, key=lambda each: -each[0])[:n]
    distinct = {_unscored(predicted): predicted}
    for _, objects in likeliest:
        kept = list(consistent({item: item.score or 0 for item in objects}, schema))
        distinct.setdefault(_unscored(kept), kept)
    return list(distinct.values())[:n]


def _distinct(sets: Sets, calibration: Calibration, schema: Schema) -> list[Weighed]:
    best, groups = sets[0][1], dict[frozenset[Object], list[int]]()
    for index, (objects, _) in enumerate(sets):
        groups.setdefault(_unscored(objects), []).append(index)

    def weighed(indices: list[int]) -> Weighed:
        first = indices[0]
        in_front = [sets[first], *sets[:first], *sets[first + 1 :]]
        log_prob = best + math.log(sum(math.exp(sets[index][1] - best) for index in indices))
        return log_prob, choose([in_front], calibration, Decoding(best_sequence=True, constrained=False), schema)

    return [weighed(indices) for indices in groups.values()]


def _unscored(objects: Sequence[Object]) -> frozenset[Object]:
    return frozenset(replace(item, score=None) for item in objects)
