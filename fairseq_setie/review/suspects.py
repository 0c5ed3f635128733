"""Finding likely annotation errors, as the records whose labels a model that never saw them contradicts most."""

from collections.abc import Sequence

from ..scoring import Result
from ..scoring.matching import Verdict


def suspects(results: Sequence[Result]) -> list[int]:
    """The indices of the records on which gold and the predictions differ, the likeliest errors first."""
    by_record = zip(*(result.verdicts for result in results), strict=True)
    suspicions = [max(map(_suspicion, measures)) for measures in by_record]
    return sorted((index for index, each in enumerate(suspicions) if each), key=lambda index: -suspicions[index])


def _suspicion(verdicts: Sequence[Verdict]) -> float:
    errors = [each for each in verdicts if not all(each)]
    return max((each.fact.item.score or 0.5 if each.predicted else 0.5 for each in errors), default=0)
