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
    name: str
    """Stands for the grouping in signatures."""
    classes: dict[str, str]
    """The class of each label, by its case-folded name."""

    @classmethod
    def of(cls, table: object, name: str | None = None) -> "CoarseClasses":
        """`table` gives each class its labels, or each label its class. The default name is a checksum."""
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
    def read(cls, path: Path) -> "CoarseClasses":
        table = read_json(path)
        with located(str(path)):
            return cls.of(table)

    def check(self, records: Iterable[Record]) -> None:
        labels = {item.label for record in records for item in record.objects if item.kind == ENTITY}
        if unknown := sorted(label for label in labels if label.casefold() not in self.classes):
            shown = ", ".join(unknown[:10]) + (f" and {len(unknown) - 10} more" if len(unknown) > 10 else "")
            raise SetieError(f"there is no coarse class for {shown}; give every label one in a --coarse-map file")

    def applied(self, records: Sequence[Record]) -> list[Record]:
        """`records` with only their entities, each labelled with its class."""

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
