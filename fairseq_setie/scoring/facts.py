"""Facts: objects reduced to what a measure and a rule compare."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ..records import EVENT, RELATION, TRIGGER, Argument, Object
from .measures import ARGUMENT, MEASURES, concerns
from .rule import Rule

ANY_LABEL = "*"
"""The label of every entity when only boundaries are compared."""


class Fact(NamedTuple):
    """One thing that a measure counts: an entity, a relation, an event's trigger, or one argument of an event.

    A predicted fact matches a gold one of the same label if its `key` is among the gold one's `keys`.
    """

    label: str
    key: Hashable
    """What is compared: the arguments' own spans or strings, with types and attributes where the rule says so."""
    keys: frozenset[Hashable]
    """`key`, and its variants with other mentions of the same entities."""
    item: Object
    """The object that the fact comes from."""
    position: int = 0
    """For an event's argument, its index in `item.arguments`; otherwise 0."""


def facts(objects: Iterable[Object], measure: str, rule: Rule, text: str) -> Iterator[Fact]:
    found = _plain_facts(objects, measure, rule, text)
    if rule.by_attribute:
        return (fact._replace(label=value) for fact in found if (value := fact.item.attributes.get(rule.by_attribute)))
    if rule.attributes and (names := rule.attributes_of(measure)):
        return (_with_attributes(fact, names) for fact in found)
    return found


def _with_attributes(fact: Fact, names: Sequence[str]) -> Fact:
    values = tuple(map(fact.item.attributes.get, names))
    return fact._replace(key=(fact.key, values), keys=frozenset((key, values) for key in fact.keys))


def _plain_facts(objects: Iterable[Object], measure: str, rule: Rule, text: str) -> Iterator[Fact]:
    for item in objects:
        if not concerns(measure, item):
            continue
        places = [_places(argument, rule, text) for argument in item.arguments]
        if measure == RELATION:
            yield _relation(item, places, rule)
        elif measure == ARGUMENT:
            for position, argument in enumerate(item.arguments[1:], 1):
                yield _fact(argument.role, [(item.label, place) for place in places[position]], item, position)
        else:
            yield _fact(item.label if measure == TRIGGER or rule.types == "strict" else ANY_LABEL, places[0], item)


def counts_repeats(measure: str, rule: Rule) -> bool:
    return rule.multiset or MEASURES[measure] == EVENT


def _relation(item: Object, places: Sequence[Sequence[Hashable]], rule: Rule) -> Fact:
    if rule.typed and rule.types == "strict":
        places = [
            [(argument.type, place) for place in options]
            for argument, options in zip(item.arguments, places, strict=True)
        ]
    pairs = product(*places)
    return _fact(item.label, list(map(frozenset, pairs) if item.label in rule.symmetric else pairs), item)


def _fact(label: str, keys: Sequence[Hashable], item: Object, position: int = 0) -> Fact:
    return Fact(label, keys[0], frozenset(keys), item, position)


def _places(argument: Argument, rule: Rule, text: str) -> Sequence[Hashable]:
    """Where the argument is, as offsets or as a string, and then where its other mentions are."""
    if argument.implicit:
        return [None]
    if rule.match == "offsets" and argument.spans:
        return [argument.spans, *((span,) for span in argument.mentions)]
    mentions = (text[start:end] for start, end in argument.mentions if text)
    return ["".join(string.split()) for string in (argument.text or "", *mentions)]
