"""Marginals: the probability of each object, summed over the hypotheses that contain it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from ..records import EVENT, Argument, Object
from ..targets import in_reference_order


class Claim(NamedTuple):
    """What has a marginal: that an object exists, or that an event has one particular argument or these attributes.

    An event's arguments and attributes are separate claims, so that one doubt does not lose the whole event.
    """

    item: Object
    """The object. For an event, it holds only the label and the trigger."""
    argument: Argument | None = None
    number: int = 0
    """Tells apart the events that share a label and a trigger."""
    attributes: tuple[tuple[str, str], ...] = ()


Marginals = dict[Claim, float]
Sets = Sequence[tuple[Sequence[Object], float]]
"""The hypotheses of one source, best first, each as its objects and its log-probability."""


def marginals(sets: Sets, temperature: float) -> Marginals:
    """The probability of each claim: the summed weights of the hypotheses that make it, normalised over `sets`."""
    weights = [math.exp((log_prob - sets[0][1]) / temperature) for _, log_prob in sets]
    (claims, made), total = _claims(sets), sum(weights)
    mass = [0.0] * len(claims)
    for indices, weight in zip(made, weights, strict=True):
        for index in indices:
            mass[index] += weight / total
    return dict(zip(claims, mass, strict=True))


def _claims(sets: Sets) -> tuple[list[Claim], list[set[int]]]:
    """All claims, and the indices of those that each hypothesis makes."""
    indices: dict[Claim, int] = {}
    by_id: dict[int, int] = {}  # hashing an object is slow, and hypotheses share theirs
    known: dict[Object, list[set[Argument]]] = defaultdict(list)
    made = []
    for objects, _ in sets:
        own, events = set(), []
        for item in objects:
            if item.kind == EVENT:
                events.append(item)
            elif id(item) in by_id:
                own.add(by_id[id(item)])
            else:
                own.add(by_id.setdefault(id(item), indices.setdefault(Claim(item), len(indices))))
        if events:
            own.update(indices.setdefault(claim, len(indices)) for claim in _of_events(events, known))
        made.append(own)
    return list(indices), made


def _of_events(events: Sequence[Object], known: dict[Object, list[set[Argument]]]) -> Iterator[Claim]:
    """All that one hypothesis claims of its `events`."""
    for item, claim in _identified(events, known).items():
        yield claim
        yield from (claim._replace(argument=argument) for argument in item.arguments[1:])
        if item.attributes:
            yield claim._replace(attributes=item.attribute_pairs)


def emptiness(sets: Sets) -> float:
    """The probability of the empty set. It ignores the temperature, which would favour the many non-empty sets."""
    return min(1.0, sum(math.exp(log_prob) for objects, log_prob in sets if not objects))


def above(mass: Marginals, cutoff: float) -> dict[Object, float]:
    """The objects made of the claims whose marginal passes `cutoff`, in reference order, with their marginals.

    An event gets its likeliest attributes.
    """
    passed = [claim for claim, marginal in mass.items() if marginal > cutoff and not claim.attributes]
    attributes = _likeliest_attributes(mass)
    kept = {claim: claim.item.arguments for claim in passed if claim.argument is None}
    for item, argument, number, _ in passed:
        if argument is not None:
            kept[Claim(item, None, number)] += (argument,)
    found: dict[Object, float] = {}
    for claim, arguments in kept.items():
        item = claim.item
        if item.kind == EVENT:
            (item,) = in_reference_order([replace(item, arguments=arguments, attributes=attributes.get(claim, {}))])
        found[item] = max(mass[claim], found.get(item, 0))  # two events may differ only in doubtful arguments
    return {item: found[item] for item in in_reference_order(found)}


def _likeliest_attributes(mass: Marginals) -> dict[Claim, dict[str, str]]:
    """By the claim that an event exists. The mass that no attributes take is that of having none."""
    rivals: dict[Claim, dict[tuple[tuple[str, str], ...], float]] = {}
    for claim, marginal in mass.items():
        if claim.attributes:
            event = claim._replace(attributes=())
            shares = rivals.setdefault(event, {(): mass[event]})
            shares[claim.attributes], shares[()] = marginal, shares[()] - marginal
    return {event: dict(max(shares, key=shares.__getitem__)) for event, shares in rivals.items()}


def likeliest(sets: Sets, mass: Marginals) -> dict[Object, float]:
    """The objects of the best hypothesis, with their marginals."""
    claims = _identified(sets[0][0], defaultdict(list))
    return {item: mass[claims[item]] for item in in_reference_order(claims)}


def bare(item: Object) -> Object:
    """`item`, without the arguments after the trigger if it is an event."""
    return replace(item, arguments=item.arguments[:1]) if item.kind == EVENT else item


def _identity(item: Object) -> Object:
    return replace(item, arguments=item.arguments[:1], attributes={}) if item.kind == EVENT else item


def _identified(objects: Sequence[Object], known: dict[Object, list[set[Argument]]]) -> dict[Object, Claim]:
    """One hypothesis's objects, each with the claim that it exists. `known` holds the events of better ones."""
    claims = {item: Claim(_identity(item)) for item in objects}
    sharing: dict[Object, list[Object]] = defaultdict(list)
    for item, claim in claims.items():
        if item.kind == EVENT:
            sharing[claim.item].append(item)
    for trigger, events in sharing.items():
        numbers = _numbered([set(event.arguments[1:]) for event in events], known[trigger])
        claims |= {events[index]: Claim(trigger, None, number) for index, number in numbers.items()}
    return claims


def _numbered(events: list[set[Argument]], known: list[set[Argument]]) -> dict[int, int]:
    """Match one hypothesis's events with the `known` ones of better hypotheses, all of one label and trigger.

    Each event is a set of arguments, and the most similar pair up first. Unmatched events are appended to `known`. The
    result maps an index into `events` to one into `known`.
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
