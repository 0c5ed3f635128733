"""Labels, roles, types and attributes that are spelt in several ways, and would be learnt as several classes."""

import json
import logging
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from ..errors import SetieError
from ..records import ENTITY, KINDS, RELATION, Record
from ..schema import Schema

logger = logging.getLogger(__name__)

_Name = tuple[str, str]
"""What is named, such as "event role", and a spelling."""
_TYPE = "entity type"
"""One group for both entity labels and argument types, since they name the same thing."""


class Spellings:
    """Collects the spellings in a corpus. Variants that the `given` schema lists count as distinct on purpose."""

    def __init__(self, given: Schema) -> None:
        self._first: dict[_Name, str] = dict.fromkeys(_names_in(given), "the schema")
        """Where each name first occurs."""
        self._listed = {*(spelling for _, spelling in self._first), *given.names, *given.symmetric}

    def add(self, record: Record, kinds: Collection[str], file: str) -> None:
        place = f"{file}, record {record.id}"
        for item in record.objects:
            if item.kind in kinds:
                self._first.setdefault((_label_of(item.kind), item.label), place)
                for name in _attribute_names(item.kind, item.attributes.items()):
                    self._first.setdefault(name, place)
                for argument in item.arguments:
                    self._first.setdefault((f"{item.kind} role", argument.role), place)
                    if argument.type and item.kind != ENTITY:
                        self._first.setdefault((_TYPE, argument.type), place)

    def check(self) -> None:
        """Raises `SetieError` if spellings differ only in case or outer spaces, unless the schema lists them all."""
        groups: dict[_Name, dict[str, str]] = {}
        for (what, spelling), place in self._first.items():
            groups.setdefault((what, _folded(spelling)), {})[spelling] = place
        clashes = [(what, each) for (what, _), each in groups.items() if len(each) > 1 and each.keys() - self._listed]
        if clashes:
            lines = (
                f"  the {what} " + " and ".join(f"{spelling!r} ({place})" for spelling, place in places.items())
                for what, places in clashes
            )
            example = json.dumps({"names": dict.fromkeys(clashes[0][1], "…")}, ensure_ascii=False)
            raise SetieError(
                "these differ only in case or outer spaces, and would be separate classes:\n"
                + "\n".join(lines)
                + f"\nSpell each in one way. If they do differ, say what each means in a --schema file: {example}"
            )

    def respelt(self, schema: Schema) -> Schema:
        """`schema`, with its `names` and `symmetric` spelt as the corpus spells them, so that they take effect."""
        used = dict.fromkeys(spelling for _, spelling in self._first)
        unused = {_folded(each): each for each in (*schema.names, *schema.symmetric) if each not in used}
        meant = {each: unused[_folded(each)] for each in used if _folded(each) in unused}
        if meant:
            logger.info("the schema's %s", ", ".join(f"{old!r} is taken for {new!r}" for new, old in meant.items()))
        names = {new: schema.names[old] for new, old in meant.items() if old in schema.names}
        symmetric = [new for new, old in meant.items() if old in schema.symmetric]
        return replace(schema, names=names | schema.names, symmetric=[*schema.symmetric, *symmetric])


def symmetric_labels(schema: Schema, records: Iterable[Record]) -> list[str]:
    """The symmetric labels of `schema`, and the spellings in `records` that training would take them for."""
    spellings = Spellings(schema)
    for record in records:
        spellings.add(record, [RELATION], file="")
    return spellings.respelt(replace(schema, names={})).symmetric


def _names_in(schema: Schema) -> Iterator[_Name]:
    for kind in KINDS:
        for label, roles in schema.labels(kind).items():
            yield _label_of(kind), label
            yield from ((f"{kind} role", role) for role in roles)
        for name, values in schema.attributes_of(kind).items():
            yield from _attribute_names(kind, ((name, value) for value in values if value))
    yield from ((_TYPE, type) for type in schema.all_types)


def _attribute_names(kind: str, attributes: Iterable[tuple[str, str]]) -> Iterator[_Name]:
    for name, value in attributes:
        yield f"{kind} attribute", name
        yield f"{kind} {name}", value


def _label_of(kind: str) -> str:
    return _TYPE if kind == ENTITY else f"{kind} label"


def _folded(spelling: str) -> str:
    """`spelling` without differences of case, outer white space, or how an accent is encoded."""
    return unicodedata.normalize("NFD", spelling.strip()).casefold()
