"""From likely sequences to likely objects: an object's marginal is the mass of the sets that hold it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from ..records import EVENT, Argument, Object
from ..targets import in_reference_order


class Claim(NamedTuple):
    """That an object exists, or that an event has an argument.

    An event's arguments count one by one, or else one doubtful argument would sink the whole event.
    """

    item: Object
    """An event stands here by its label and trigger alone."""
    argument: Argument | None = None
    number: int = 0
    """Tells apart the events that share a label and a trigger."""


Sets = Sequence[tuple[Sequence[Object], float]]
"""What the hypotheses of one source denote, each with its log-probability, best first."""


def marginals(sets: Sets, temperature: float) -> dict[Claim, float]:
    """Hypotheses that denote the same set, or share an object, add up."""
    weights = [math.exp((log_prob - sets[0][1]) / temperature) for _, log_prob in sets]
    mass: dict[Claim, float] = defaultdict(float)
    for identities, weight in zip(_identified(sets), weights, strict=True):
        share = weight / sum(weights)
        for item, claim in identities.items():
            mass[claim] += share
            for argument in dict.fromkeys(item.arguments[1:]) if item.kind == EVENT else ():
                mass[Claim(claim.item, argument, claim.number)] += share
    return mass


def emptiness(sets: Sets) -> float:
    """The probability of the empty set. No temperature applies, which would hand it to the many other sets."""
    return min(1.0, sum(math.exp(log_prob) for objects, log_prob in sets if not objects))


def above(mass: dict[Claim, float], cutoff: float) -> dict[Object, float]:
    """The objects made of the claims whose marginal passes `cutoff`, in reference order, with their marginals."""
    passed = [claim for claim, marginal in mass.items() if marginal > cutoff]
    kept = {claim: claim.item.arguments for claim in passed if claim.argument is None}
    for item, argument, number in passed:
        if argument is not None:
            kept[Claim(item, None, number)] += (argument,)
    found: dict[Object, float] = {}
    for claim, arguments in kept.items():
        item = claim.item
        if item.kind == EVENT:
            (item,) = in_reference_order([replace(item, arguments=arguments)])
        found[item] = max(mass[claim], found.get(item, 0))  # two events may differ only in doubtful arguments
    return {item: found[item] for item in in_reference_order(found)}


def likeliest(sets: Sets, mass: dict[Claim, float]) -> dict[Object, float]:
    """The objects of the best hypothesis, with their marginals."""
    return {item: mass[claim] for item, claim in next(_identified(sets)).items()}


def bare(item: Object) -> Object:
    return replace(item, arguments=item.arguments[:1]) if item.kind == EVENT else item


def _identified(sets: Sets) -> Iterator[dict[Object, Claim]]:
    """For each hypothesis, its objects with the claim that each exists."""
    known: dict[Object, list[set[Argument]]] = defaultdict(list)
    for objects, _ in sets:
        claims = {item: Claim(bare(item)) for item in objects}
        sharing: dict[Object, list[Object]] = defaultdict(list)
        for item, claim in claims.items():
            if item.kind == EVENT:
                sharing[claim.item].append(item)
        for trigger, events in sharing.items():
            numbers = _numbered([set(event.arguments[1:]) for event in events], known[trigger])
            claims |= {events[index]: Claim(trigger, None, number) for index, number in numbers.items()}
        yield claims


def _numbered(events: list[set[Argument]], known: list[set[Argument]]) -> dict[int, int]:
    """For each of a hypothesis's events of one label and trigger, which of the `known` events of better ones it is.

    Those whose arguments are most alike pair up first. Events that are left over are added to `known`.
    """

    def unlikeness(pair: tuple[int, int]) -> tuple[float, int]:
        ours, theirs = events[pair[0]], known[pair[1]]
        return -len(ours & theirs) / (len(ours | theirs) or 1), len(ours ^ theirs)

    numbers: dict[int, int] = {}
    for index, number in sorted(product(range(len(events)), range(len(known))), key=unlikeness):
        if index not in numbers and number not in numbers.values():
            numbers[index] = number
    for index, arguments in enumerate(events):
        if index not in numbers:
            numbers[index] = len(known)
            known.append(arguments)
    return numbers
