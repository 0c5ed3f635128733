"""The scores with which a training run ends."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..io.files import write_stdout
from ..models.provenance import SplitScore
from ..records import Record
from ..scoring import Result, evaluate, signature, summary
from ..scoring.counts import micro
from ..scoring.results import CONFIDENCE
from ..scoring.totals import counts_by_record

logger = logging.getLogger(__name__)

_ENOUGH = 100
"""So many training records with objects tell whether a model learnt anything. Decoding all can outlast the training."""


class Scored(NamedTuple):
    split: str
    results: list[Result]
    """One for each measure, with the headline first."""

    def scores(self) -> list[SplitScore]:
        return [
            SplitScore(self.split, len(each.verdicts), *each.counts.score, signature(each.measure, each.rule))
            for each in self.results
        ]


def evaluated(
    checkpoint: Path, data: Path, names: Sequence[str] = ("valid", "test")
) -> tuple[SplitScore, list[Scored]]:
    """The score that tells whether the model learnt anything, and the results on the splits that it did not train on.

    The first is the headline on the validation split or, without one, on some of the training split.
    """
    from ..extractor import Extractor
    from ..plugin.binarized import Prepared
    from ..plugin.datasets import EvaluationDataset

    extractor, prepared = Extractor.load(checkpoint), Prepared(data)

    def scored(split: str) -> Scored:
        schema = extractor.config.schema
        dataset = EvaluationDataset(prepared.split(split), schema, None)
        gold = _some(dataset.gold) if split == "train" else dataset.gold
        return Scored(split, evaluate(gold, extractor.extract(gold), dataset.metric.rule, schema.kinds))

    splits = [scored(split) for split in names if split in prepared.splits]
    checked = splits[0] if "valid" in prepared.splits else scored("train")
    return checked.scores()[0], splits


def _some(records: Sequence[Record]) -> Sequence[Record]:
    annotated = [record for record in records if record.objects] or records
    return annotated[:: math.ceil(len(annotated) / _ENOUGH)]


def show(splits: Sequence[Scored]) -> None:
    """Log the interval of each split's headline F1. Print its other measures and parts, and then the headlines."""
    from ..scoring.resampling import Resampler

    def line(name: str, result: Result) -> str:
        return f"{name}: {summary(result.counts, result.measure, result.rule)}\n"

    for split, (headline, *_) in splits:
        if (records := len(headline.verdicts)) > 1:
            low, high = Resampler().intervals(counts_by_record(headline.verdicts), micro)["f1"]
            logger.info(
                f"{split}: with {records:,} records, the {CONFIDENCE}% interval of F1 is {low:.1f} to {high:.1f}"
            )
    details = []
    for split, results in splits:
        details += [line(f"{split} {each.measure}", each) for each in results[1:]]
        details += [
            line(f"{split} {each.measure} {name}", part) for each in results for name, part in each.parts.items()
        ]
    write_stdout([*details, *(line(split, results[0]) for split, results in splits)])
