"""Giving attributes to the objects of likely sets, for a model that predicts them apart from the objects."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from heapq import nlargest
from operator import itemgetter

from ..records import Object
from .marginals import Sets
from .options import Decoding

Distributions = Mapping[str, Sequence[tuple[str | None, float]]]
"""For the name of each of an object's attributes, its values with their log-probabilities. None is its absence."""


def with_attributes(sets: Sets, distributions: Callable[[Object], Distributions], decoding: Decoding) -> Sets:
    """Each of `sets` with its likeliest choices of attributes, whose log-probabilities add to its own. Best first."""

    @cache
    def variants(item: Object) -> list[tuple[Object, float]]:
        named = distributions(item)
        return [
            (replace(item, attributes={name: each for name, each in zip(named, values, strict=True) if each}), log_prob)
            for values, log_prob in _best_choices(list(named.values()), decoding)
        ]

    found = [
        (list(chosen), log_prob + of_attributes)
        for objects, log_prob in sets
        for chosen, of_attributes in _best_choices([*map(variants, objects)], decoding)
    ]
    return _best(found, len(found), decoding.margin)


def _best_choices[T](
    options: Sequence[Sequence[tuple[T, float]]], decoding: Decoding
) -> list[tuple[tuple[T, ...], float]]:
    """The likeliest ways to take one from each of `options`, with their summed log-probabilities."""
    choices: list[tuple[tuple[T, ...], float]] = [((), 0.0)]
    for each in options:
        likely = _best(each, decoding.beam, decoding.margin)
        longer = [((*taken, option), so_far + log_prob) for taken, so_far in choices for option, log_prob in likely]
        choices = _best(longer, decoding.beam, decoding.margin)
    return choices


def _best[T](scored: Sequence[tuple[T, float]], count: int, margin: float) -> list[tuple[T, float]]:
    ranked = nlargest(count, scored, key=itemgetter(1))
    return [each for each in ranked if each[1] >= ranked[0][1] - margin]
