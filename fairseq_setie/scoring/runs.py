"""Scores over several training runs: their mean and deviation, and the comparison of two such groups."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any

from .counts import Score
from .results import Comparison, Result
from .signature import signature

if TYPE_CHECKING:
    from .resampling import Resampler


@dataclass(frozen=True)
class OverRuns:
    """One average of one measure."""

    signature: str
    scores: list[Score]
    """That of each run."""
    comparison: Comparison | None

    @property
    def mean(self) -> Score:
        return Score(*map(fmean, zip(*self.scores, strict=True)))

    @property
    def deviation(self) -> Score:
        """The sample standard deviation."""
        return Score(*map(stdev, zip(*self.scores, strict=True)))

    def to_dict(self) -> dict[str, Any]:
        runs = {"deviation": self.deviation._asdict(), "runs": [score._asdict() for score in self.scores]}
        comparison = {"comparison": asdict(self.comparison)} if self.comparison else {}
        return {"signature": self.signature} | self.mean._asdict() | runs | comparison

    def lines(self) -> Iterator[str]:
        figures = zip(("P", "R", "F1"), self.mean, self.deviation, strict=True)
        yield " ".join([*(f"{name}={mean:.2f}±{deviation:.2f}" for name, mean, deviation in figures), self.signature])
        yield f"  F1 of the {len(self.scores)} runs: {', '.join(f'{score.f1:.2f}' for score in self.scores)}"
        if self.comparison:
            yield f"  against the other runs' {self.comparison}"


def over_runs(
    runs: Sequence[Sequence[Result]], others: Sequence[Sequence[Result]], resampler: Resampler | None
) -> list[OverRuns]:
    """A summary of each measure, part and average, with the headline first.

    `runs` holds what `evaluate` returned for each of at least two files. So does `others`, unless it is empty.
    """
    ours, theirs, summaries = _by_signature(runs), _by_signature(others), []
    for name, scores in ours.items():
        f1s = ([score.f1 for score in group] for group in (scores, theirs.get(name, ())))
        summaries.append(OverRuns(name, scores, resampler.compare_runs(*f1s) if resampler and others else None))
    return summaries


def _by_signature(runs: Sequence[Sequence[Result]]) -> dict[str, list[Score]]:
    scores: dict[str, list[Score]] = {}
    for part in (part for results in runs for result in results for part in result.with_parts()):
        for average, overall in part.averages.items():
            scores.setdefault(signature(part.measure, part.rule, average), []).append(overall.score)
    return scores
