"""From likely sequences to likely objects: an object's marginal is the mass of the sets that hold it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..records import EVENT, Argument, Object
from ..targets import in_reference_order

Claim = tuple[Object, Argument | None]
"""That an object exists, or that an event has an argument. An event stands here by its trigger alone."""

Sets = Sequence[tuple[Sequence[Object], float]]
"""What the hypotheses of one source denote, each with its log-probability, best first."""


def marginals(sets: Sets, temperature: float) -> dict[Claim, float]:
    """Hypotheses that denote the same set, or share an object, add up."""
    weights = [math.exp((log_prob - sets[0][1]) / temperature) for _, log_prob in sets]
    mass: dict[Claim, float] = defaultdict(float)
    for (objects, _), weight in zip(sets, weights, strict=True):
        for claim in claims(objects):
            mass[claim] += weight / sum(weights)
    return mass


def emptiness(sets: Sets) -> float:
    """The probability of the empty set. No temperature applies, which would hand it to the many other sets."""
    return min(1.0, sum(math.exp(log_prob) for objects, log_prob in sets if not objects))


def claims(objects: Sequence[Object]) -> set[Claim]:
    """An event's arguments count one by one, or else one doubtful argument would sink the whole event."""
    found: set[Claim] = {(bare(item), None) for item in objects}
    return found | {(bare(item), each) for item in objects if item.kind == EVENT for each in item.arguments[1:]}


def bare(item: Object) -> Object:
    return replace(item, arguments=item.arguments[:1]) if item.kind == EVENT else item


def above(mass: dict[Claim, float], cutoff: float) -> list[Object]:
    """The objects made of the claims whose marginal passes `cutoff`."""
    passed = [claim for claim, marginal in mass.items() if marginal > cutoff]
    kept = {item: item.arguments for item, argument in passed if argument is None}
    for item, argument in passed:
        if argument is not None:
            kept[item] += (argument,)
    return in_reference_order(replace(item, arguments=arguments) for item, arguments in kept.items())
