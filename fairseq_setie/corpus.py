"""Annotated files, read and checked, with the schema that their training split shows."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from random import Random

from . import formats
from .errors import SetieError, located
from .negatives import negatives
from .records import Record
from .schema import Schema, aligned
from .spool import Spool

logger = logging.getLogger(__name__)

NEGATIVES = 0.4


def read_splits(
    paths: Mapping[str, Path], format: str, given: Schema, kinds: Collection[str], seed: int
) -> tuple[dict[str, Spool], Schema]:
    """The records of each split, and `given` grown to cover the objects of `kinds` in the training file."""
    schema = given.only(kinds)

    def learning(records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            objects = [item for item in record.objects if item.kind in kinds]
            with located(f"{paths['train']}: record {record.id}"):
                for item in objects:
                    if (listed := given.labels(item.kind)) and item.label not in listed:
                        raise ValueError(f"the schema has no {item.kind} {item.label!r}, only {', '.join(listed)}")
                schema.learn(objects)
            yield record

    spools, roles = {}, dict(given.relations)
    for split, path in paths.items():
        records = aligned(formats.read(path, format), roles)
        spools[split] = Spool(learning(records) if split == "train" else records)
        if not spools[split]:
            raise SetieError(f"{path}: the file holds no records")
    if not schema.kinds:
        raise SetieError(f"{paths['train']}: there is no {' or '.join(kinds)} to learn from")
    if "valid" not in spools:
        spools["train"], spools["valid"] = _hold_out(spools["train"], seed)
    return spools, schema.only(kinds)


def _hold_out(records: Spool, seed: int) -> tuple[Spool, Spool]:
    if len(records) < 2:
        raise SetieError("one record is too few to hold some out for validation; give more, or --valid")
    held = set(Random(seed).sample(range(len(records)), max(1, len(records) // 10)))
    logger.info("no --valid: holding out a tenth of the training file, %d of %d records", len(held), len(records))
    train = Spool(record for index, record in enumerate(records) if index not in held)
    return train, Spool(record for index, record in enumerate(records) if index in held)


def with_negatives(records: Spool, kinds: Collection[str], rate: float | None, seed: int) -> Spool:
    """The training records, and then made-up empty ones: by default, only if under 2% are empty already."""
    if rate is None:
        empty = sum(not any(item.kind in kinds for item in record.objects) for record in records)
        rate = NEGATIVES if empty < 0.02 * len(records) else 0
    made = Spool(negatives(records, kinds, rate, seed) if rate else ())
    if made:
        logger.info(
            f"train: adding {len(made):,} made-up empty records to the {len(records):,} read (--negatives 0 adds none)"
        )
    return Spool(chain(records, made)) if made else records
