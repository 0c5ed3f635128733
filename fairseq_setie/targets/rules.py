"""Consistency: what the schema's `forbid` means for a set of objects."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..records import ENTITY, EVENT, RELATION, Argument, Object, Span
from ..schema import FREE_ARGUMENTS, MULTIPLE_RELATIONS, MULTIPLE_TYPES, OVERLAPS, SELF_RELATIONS, Schema

_Place = tuple[Span, ...]


def consistent(scored: Mapping[Object, float], schema: Schema) -> dict[Object, float]:
    """The objects that break no rule, in their given order. Of two that exclude each other, the higher score stays.

    An event loses only the arguments that break one.
    """
    if not schema.forbid:
        return dict(scored)
    best_first = sorted(scored, key=lambda item: -scored[item])
    entities = list(_entities((item for item in best_first if item.kind == ENTITY), schema))
    known = {(item.arguments[0].spans, type) for item in entities for type in (item.label, None)}

    def is_grounded(argument: Argument, kind: str) -> bool:
        return (
            FREE_ARGUMENTS[kind] not in schema.forbid or argument.implicit or (argument.spans, argument.type) in known
        )

    relations = (item for item in best_first if item.kind == RELATION)
    grounded = (item for item in relations if all(is_grounded(each, RELATION) for each in item.arguments))
    kept, result = {*entities, *_relations(grounded, schema)}, dict[Object, float]()
    for item, score in scored.items():
        if item.kind == EVENT:
            arguments = (item.arguments[0], *(each for each in item.arguments[1:] if is_grounded(each, EVENT)))
            event = replace(item, arguments=arguments)
            result[event] = max(score, result.get(event, score))
        elif item in kept:
            result[item] = score
    return result


def _entities(best_first: Iterable[Object], schema: Schema) -> Iterator[Object]:
    places: set[_Place] = set()
    characters: set[int] = set()
    for item in best_first:
        place = item.arguments[0].spans
        covered = [at for span in place for at in range(*span)] if OVERLAPS in schema.forbid else []
        if MULTIPLE_TYPES not in schema.forbid if place in places else characters.isdisjoint(covered):
            places.add(place)
            characters.update(covered)
            yield item


def _relations(best_first: Iterable[Object], schema: Schema) -> Iterator[Object]:
    taken: dict[frozenset[_Place], Object] = {}
    for item in best_first:
        head, tail = (argument.spans for argument in item.arguments)
        if head and head == tail and SELF_RELATIONS in schema.forbid:
            continue
        first = taken.setdefault(frozenset((head, tail)), item)
        is_alike = (first.label, first.attributes) == (item.label, item.attributes)
        is_same = first is item or (is_alike and item.label in schema.symmetric)
        if is_same or MULTIPLE_RELATIONS not in schema.forbid:
            yield item


def broken(objects: Sequence[Object], schema: Schema, rules: Iterable[str]) -> set[str]:
    """Those of `rules` that `objects` break."""
    scored = dict.fromkeys(objects, 1.0)
    return {rule for rule in rules if consistent(scored, replace(schema, forbid=[rule])) != scored}


def implied_entities(objects: Iterable[Object], schema: Schema) -> Iterator[Object]:
    """The entities that the typed arguments of `objects` must be."""
    for item in objects:
        if FREE_ARGUMENTS.get(item.kind) in schema.forbid:
            for argument in item.arguments[item.kind == EVENT :]:
                if argument.spans and argument.type in schema.entities:
                    mention = replace(argument, role=schema.entities[argument.type][0], type=None)
                    yield Object(ENTITY, argument.type, (mention,))
