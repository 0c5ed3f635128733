"""Coarse classes: groups of entity labels, within which a confusion is no error."""

import json
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import SetieError, located
from ..io.files import read_json
from ..records import ENTITY, Object, Record

_FORMS = '{"PER": ["Artist", "Athlete"]} or {"Artist": "PER", "Athlete": "PER"}'


@dataclass(frozen=True)
class CoarseClasses:
    """A grouping of entity labels into classes, for scoring that forgives a wrong label within the right class.

    Build one with `of` or `read`, and pass it to `evaluate` as `coarse`.

    Attributes:
        name: What signatures call this grouping.
        classes: The class of each label, keyed by the case-folded label. Each class also maps to itself.
    """

    name: str
    classes: dict[str, str]

    @classmethod
    def of(cls, table: object, name: str | None = None) -> CoarseClasses:
        """Build a grouping from a dict. The case of labels is ignored.

        Args:
            table: Each class with its labels, as in `{"PER": ["Artist", "Athlete"]}`, or each label with its class, as
                in `{"Artist": "PER"}`.
            name: Its name in signatures. The default is a checksum of the grouping.

        Returns:
            The grouping.

        Raises:
            SetieError: `table` has neither form, or puts a label in two classes.
        """
        if not isinstance(table, dict):
            raise SetieError(f"expected an object such as {_FORMS}")
        classes: dict[str, str] = {}
        for key, value in table.items():
            for label, coarse in [(each, key) for each in value] if isinstance(value, list) else [(key, value)]:
                if not all(isinstance(each, str) and each for each in (label, coarse)):
                    raise SetieError(f"{key!r} has the value {value!r:.60}; expected names, as in {_FORMS}")
                if (earlier := classes.setdefault(label.casefold(), coarse)) != coarse:
                    raise SetieError(f"{label!r} is in both {earlier!r} and {coarse!r}; give each label one class")
        spellings = {coarse.casefold(): coarse for coarse in sorted(classes.values())}
        classes = spellings | {label: spellings[coarse.casefold()] for label, coarse in classes.items()}
        return cls(name or f"{zlib.crc32(json.dumps(classes, sort_keys=True).encode()):08x}", classes)

    @classmethod
    def read(cls, path: Path) -> CoarseClasses:
        """Return the grouping in the JSON file at `path`, which has one of the forms that `of` takes.

        Raises:
            SetieError: The file cannot be read, or holds no such grouping.
        """
        table = read_json(path)
        with located(str(path)):
            return cls.of(table)

    def check(self, records: Iterable[Record]) -> None:
        """Check that every entity label in `records` has a class.

        Raises:
            SetieError: Some have none. The message names them.
        """
        labels = {item.label for record in records for item in record.objects if item.kind == ENTITY}
        if unknown := sorted(label for label in labels if label.casefold() not in self.classes):
            shown = ", ".join(unknown[:10]) + (f" and {len(unknown) - 10} more" if len(unknown) > 10 else "")
            raise SetieError(f"there is no coarse class for {shown}; give every label one in a --coarse-map file")

    def applied(self, records: Sequence[Record]) -> list[Record]:
        """Return copies of `records` that hold only their entities, each labelled with its class.

        Raises:
            SetieError: An entity label has no class.
        """

        def entities(record: Record) -> tuple[Object, ...]:
            found = (item for item in record.objects if item.kind == ENTITY)
            return tuple(replace(item, label=self.classes[item.label.casefold()]) for item in found)

        self.check(records)
        return [replace(record, objects=entities(record)) for record in records]


_MULTICONER = {
    "LOC": "Facility OtherLOC HumanSettlement Station",
    "CW": "VisualWork MusicalWork WrittenWork ArtWork Software",
    "GRP": "MusicalGRP PublicCorp PrivateCorp AerospaceManufacturer SportsGRP CarManufacturer ORG",
    "PER": "Scientist Artist Athlete Politician Cleric SportsManager OtherPER",
    "PROD": "Clothing Vehicle Food Drink OtherPROD",
    "MED": "Medication/Vaccine MedicalProcedure AnatomicalStructure Symptom Disease",
}
MULTICONER = CoarseClasses.of({coarse: labels.split() for coarse, labels in _MULTICONER.items()}, "multiconer")
"""The six coarse classes of MultiCoNER II, over its 33 labels."""
