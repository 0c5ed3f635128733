"""From likely sequences to likely objects: an object's marginal is the mass of the sets that hold it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..records import EVENT, Argument, Object
from ..targets import in_reference_order

Claim = tuple[Object, Argument | None]
"""That an object exists, or that an event has an argument. An event stands here by its trigger alone."""


def marginals(sets: Sequence[Sequence[Object]], log_probs: Sequence[float], temperature: float) -> dict[Claim, float]:
    """`sets[i]` is what the hypothesis with `log_probs[i]` denotes. Orderings of one set add up."""
    weights = [math.exp((log_prob - max(log_probs)) / temperature) for log_prob in log_probs]
    mass: dict[Claim, float] = defaultdict(float)
    for objects, weight in zip(sets, weights, strict=True):
        for claim in claims(objects):
            mass[claim] += weight / sum(weights)
    return mass


def claims(objects: Sequence[Object]) -> set[Claim]:
    """An event's arguments count one by one, or else one doubtful argument would sink the whole event."""
    found: set[Claim] = set()
    for item in objects:
        if item.kind == EVENT:
            bare = replace(item, arguments=item.arguments[:1])
            found.update((bare, argument) for argument in (None, *item.arguments[1:]))
        else:
            found.add((item, None))
    return found


def above(mass: dict[Claim, float], threshold: float) -> list[Object]:
    """The objects made of the claims whose marginal passes `threshold`."""
    kept = {item: item.arguments for (item, argument), share in mass.items() if argument is None and share > threshold}
    for (item, argument), share in mass.items():
        if argument is not None and share > threshold:
            kept[item] += (argument,)
    return in_reference_order(replace(item, arguments=arguments) for item, arguments in kept.items())


def scored(item: Object, mass: dict[Claim, float]) -> Object:
    bare = replace(item, arguments=item.arguments[:1]) if item.kind == EVENT else item
    return replace(item, score=round(mass[bare, None], 4))
