"""The measures, such as relations or triggers, which are scored separately, and the order of reporting them."""

from collections.abc import Collection, Iterable

from ..records import ENTITY, EVENT, KINDS, RELATION, TRIGGER, Object, Record

ARGUMENT, DISCONTINUOUS = "argument", "discontinuous"

MEASURES = {RELATION: RELATION, ARGUMENT: EVENT, TRIGGER: EVENT, ENTITY: ENTITY, DISCONTINUOUS: ENTITY}
"""Each measure with the kind of object that it scores, in the order of reporting."""


def concerns(measure: str, item: Object) -> bool:
    """Whether `item` holds anything that `measure` counts."""
    if item.kind != MEASURES[measure]:
        return False
    if measure == ARGUMENT:
        return len(item.arguments) > 1
    return measure != DISCONTINUOUS or len(item.arguments[0].spans) > 1


def objects_of(records: Iterable[Record], kinds: Collection[str] | None = None) -> list[Object]:
    return [item for record in records for item in record.objects if item.kind in (kinds or KINDS)]


def measures_of(records: Iterable[Record], kinds: Collection[str] | None = None) -> list[str]:
    """The measures of `kinds` that have something to count in `records`."""
    objects = objects_of(records, kinds)
    return [measure for measure in MEASURES if any(concerns(measure, item) for item in objects)]


def headline(gold: Iterable[Record], kinds: Collection[str] | None = None) -> str:
    """Choose the measure that is reported first, and that validation uses.

    Args:
        gold: The annotated records.
        kinds: Consider only these of "entity", "relation" and "event". The default is all.

    Returns:
        The first of "relation", "argument", "trigger" and "entity" that gold has. If it has none, the first of
        "entity", "trigger" and "relation" that `kinds` allows.
    """
    if present := measures_of(gold, kinds):
        return present[0]
    return next(measure for measure in (ENTITY, TRIGGER, RELATION) if MEASURES[measure] in (kinds or KINDS))
