"""Annotated splits, read and checked, with the schema that their training split shows."""

import json
import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from .. import formats
from ..errors import SetieError, located
from ..formats import jsonl
from ..formats.screening import Screening
from ..io.spool import Spool
from ..records import Record
from ..schema import Schema, aligned
from .negatives import negatives
from .spellings import Spellings
from .splits import Outline, held_out, report_shared

logger = logging.getLogger(__name__)

NEGATIVES = 0.4
"""The default rate of made-up empty records."""
FEWEST_HELD = 100
"""A held-out tenth with fewer objects has an F1 that is uncertain by about 10 points or more."""


class GivenRecords:
    """A split that a Python caller gave as records or as dicts. It is checked as a JSON lines file of them would be."""

    def __init__(self, split: str, records: Iterable[Record | Mapping[str, Any]]) -> None:
        if not isinstance(records, Iterable) or isinstance(records, Mapping | bytes):
            raise SetieError(f"{split}: expected a path or a list of records, not {records!r:.60}")
        self._name = f"<{split}>"
        self._lines = [self._line(record, number) for number, record in enumerate(records, 1)]
        if not self._lines:
            raise SetieError(f"{self}: there are no records")

    def __str__(self) -> str:
        return self._name

    def read(self, skip_bad: bool = False) -> Iterator[Record]:
        return Screening(str(self), skip_bad=skip_bad).sound(jsonl.read_held(self._lines, str(self)))

    def _line(self, record: object, number: int) -> str:
        with located(f"{self}:{number}"):
            if not isinstance(record, Record | Mapping):
                raise ValueError(f"expected a Record or a dict, not {record!r:.60}")
            return json.dumps(record.to_dict() if isinstance(record, Record) else dict(record))


def read_splits(
    paths: Mapping[str, Path | GivenRecords],
    format: str,
    given: Schema,
    kinds: Collection[str],
    seed: int,
    skip_bad: bool = False,
    needs_valid: bool = True,
) -> tuple[dict[str, Spool], Schema]:
    """The records of each split, and `given` grown to cover the objects of `kinds` in the training file.

    Without a "valid" among `paths`, part of the training file is held out, unless that would be too small and
    `needs_valid` is false. Raises `SetieError` if a file has no objects to learn or to score, or if a label is spelt in
    several ways.
    """
    spellings, roles = Spellings(given.only(kinds)), dict(given.relations)
    outlines: dict[str, list[Outline]] = {split: [] for split in paths}

    def noted(split: str) -> Iterator[Record]:
        path = paths[split]
        records = formats.read(path, format, skip_bad=skip_bad) if isinstance(path, Path) else path.read(skip_bad)
        for record in aligned(records, roles):
            spellings.add(record, kinds, str(path))
            outlines[split].append(Outline.of(record))
            yield record

    spools, faults = {}, []
    for split, path in paths.items():
        try:
            spools[split] = Spool(noted(split))
            if not spools[split]:
                raise SetieError(f"{path}: the file holds no records")
        except SetieError as error:  # one run lists the faults of every split
            faults.append(str(error))
    if faults:
        raise SetieError("\n".join(dict.fromkeys(faults)))
    spellings.check()
    schema = _learnt(spools["train"], spellings.respelt(given), kinds, paths["train"])
    for split, path in paths.items():
        if not any(outline.labels_of(schema.kinds) for outline in outlines[split]):
            raise _no_objects(split, path, schema.kinds or kinds)
    if "valid" not in spools:
        _hold_out(spools, outlines, schema.kinds, seed, needs_valid)
    report_shared(outlines)
    return spools, schema


def _learnt(records: Iterable[Record], given: Schema, kinds: Collection[str], path: Path | GivenRecords) -> Schema:
    """`given`, with the labels and roles of `records`. Where it lists a kind's labels, no other is allowed."""
    schema = given.only(kinds)
    for record in records:
        objects = [item for item in record.objects if item.kind in kinds]
        with located(f"{path}: record {record.id}"):
            for item in objects:
                if (listed := given.labels(item.kind)) and item.label not in listed:
                    raise ValueError(f"the schema has no {item.kind} {item.label!r}, only {', '.join(listed)}")
            schema.learn(objects)
    return replace(schema.only(kinds), forbid=[rule for rule in schema.rules if rule in schema.forbid])


def _no_objects(split: str, path: Path | GivenRecords, kinds: Collection[str]) -> SetieError:
    if split == "train":
        return SetieError(f"{path}: there is no {' or '.join(kinds)} to learn from")
    instead = "hold out a tenth of the training file" if split == "valid" else "run `setie extract` on it afterwards"
    return SetieError(
        f"{path}: there is no {' or '.join(kinds)} in it, so every model would score 0; "
        f"give an annotated file, or leave out --{split} and {instead}"
    )


def _hold_out(
    spools: dict[str, Spool], outlines: dict[str, list[Outline]], kinds: Collection[str], seed: int, is_needed: bool
) -> None:
    """Move a tenth of the training records to a split "valid", if that is large enough or `is_needed`."""
    records, sketched = spools["train"], outlines["train"]
    held = held_out(sketched, kinds, seed)
    if (objects := sum(len(sketched[index].labels_of(kinds)) for index in held)) < FEWEST_HELD:
        cause = (
            f"a tenth of the training file has too few objects to choose a model by ({objects}, under {FEWEST_HELD})"
        )
        if not is_needed:
            logger.info(
                f"no --valid, and {cause}: training on all {len(records):,} records, and keeping the last epoch and "
                "the default threshold. To measure the model, give other records as --test"
            )
            return
        logger.warning(f"{cause}, so the best epoch and the threshold will be partly chance")
    logger.info("no --valid: holding out a tenth of the training file, %d of %d records", len(held), len(records))
    for split, is_held in ("train", False), ("valid", True):
        spools[split] = Spool(record for index, record in enumerate(records) if (index in held) == is_held)
        outlines[split] = [outline for index, outline in enumerate(sketched) if (index in held) == is_held]


def with_negatives(records: Spool, kinds: Collection[str], rate: float | None, seed: int) -> Spool:
    """The training records, and then made-up empty ones: by default, only if under 2% are empty already.

    A record with only implicit arguments counts as empty: in such data, a text without arguments may not be.
    """
    if rate is None:
        arguments = (
            (each for item in record.objects if item.kind in kinds for each in item.arguments) for record in records
        )
        empty = sum(all(each.implicit for each in listed) for listed in arguments)
        rate = NEGATIVES if empty < 0.02 * len(records) else 0
    made = Spool(negatives(records, kinds, rate, seed) if rate else ())
    if made:
        logger.info(
            f"train: adding {len(made):,} made-up empty records to the {len(records):,} read (--negatives 0 adds none)"
        )
    return Spool(chain(records, made)) if made else records
