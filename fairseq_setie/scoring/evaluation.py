"""Scoring a whole file."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from ..records import Record
from .calibration import CALIBRATED, calibration_error
from .counts import AVERAGES
from .measures import headline, measures_of
from .results import Overall, Result
from .rule import Rule
from .tally import judge_all, tally, totals

if TYPE_CHECKING:
    from .resampling import Resampler


def evaluate(
    gold: Sequence[Record],
    predicted: Sequence[Record],
    rule: Rule,
    kinds: Collection[str] | None = None,
    *,
    macro: bool = False,
    resampler: "Resampler | None" = None,
    other: Sequence[Record] | None = None,
) -> list[Result]:
    """A result for each measure that gold annotates, the headline first.

    A `resampler` adds intervals and, given the `other` system's predictions, a paired test.
    """
    results = []
    for measure in measures_of(gold, kinds) or [headline(gold, kinds)]:
        verdicts = judge_all(gold, predicted, measure, rule)
        ours = tally(verdicts)
        theirs = None if other is None else tally(judge_all(gold, other, measure, rule))
        labels, averages = totals(ours), {}
        for name in AVERAGES if macro else ["micro"]:
            average = AVERAGES[name]
            intervals = resampler.intervals(ours, average) if resampler else None
            comparison = resampler.compare(ours, theirs, average) if resampler and theirs else None
            averages[name] = Overall(average(labels.values()), intervals, comparison)
        error = calibration_error(chain.from_iterable(verdicts)) if measure in CALIBRATED else None
        results.append(Result(measure, rule, labels, averages, verdicts, error))
    return results
