"""Cross-validation: predictions for annotated records, each from a model that did not train on it."""

import hashlib
import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from ..data.splits import letters_digest
from ..errors import SetieError
from ..extractor import Extractor
from ..io.outputs import remove
from ..records import Record
from ..training.options import TrainOptions
from ..training.running import train

logger = logging.getLogger(__name__)

FOLDS = 3


def folds_of(records: Sequence[Record], count: int, seed: int) -> list[list[int]]:
    """The indices of the records in each of `count` folds. Records with the same text share one."""
    groups: dict[bytes, list[int]] = {}
    for index, record in enumerate(records):
        groups.setdefault(letters_digest(record.text), []).append(index)
    shuffled = Random(seed).sample(list(groups.values()), len(groups))
    annotated = [any(records[index].objects for index in group) for group in shuffled]
    if sum(annotated) < count:
        raise SetieError(f"{count} folds need as many texts with objects, and there are {sum(annotated)}; see --folds")
    dealt = [group for _, group in sorted(zip(annotated, shuffled, strict=True), key=lambda pair: pair[0])]
    return [sorted(index for group in dealt[fold::count] for index in group) for fold in range(count)]


def cross_validated(
    records: Sequence[Record], count: int, work: Path, load: Callable[[Path], Extractor], seed: int, **recipe: Any
) -> list[Record]:
    """`records` with predicted objects. `recipe` holds options of training, and `load` opens a model.

    The models stay in the folder `work` until all have predicted, so that the same call resumes.
    """
    run = hashlib.sha256(repr((count, seed, recipe, records)).encode()).hexdigest()[:12]
    models, predicted = [work / f"{run}-{fold}" for fold in range(1, count + 1)], list(records)
    for number, (model, held) in enumerate(zip(models, folds_of(records, count, seed), strict=True), 1):
        if not model.exists():
            logger.info(f"fold {number} of {count}: training without {len(held):,} of the records")
            others = [records[index] for index in sorted(set(range(len(records))).difference(held))]
            with redirect_stdout(sys.stderr):
                train(TrainOptions(others, out=model, seed=seed, **recipe))
        for index, found in zip(held, load(model).stream(records[at] for at in held), strict=True):
            predicted[index] = replace(records[index], objects=found.objects)
    for model in models:
        remove(model)
    with suppress(OSError):  # it holds an interrupted run on other records
        work.rmdir()
    return predicted
