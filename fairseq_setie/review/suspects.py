"""Finding likely annotation errors, as the records whose labels a model that never saw them contradicts most."""

from collections.abc import Sequence
from itertools import chain

from ..scoring import Result


def suspects(results: Sequence[Result]) -> list[int]:
    """The indices of the records on which gold and the predictions differ, the likeliest errors first.

    They rank by their surest prediction that gold lacks. A wrong or missing annotation leaves one, whereas an
    annotation that the model merely fails to find is usually right.
    """
    suspicions: dict[int, float] = {}
    for index, measures in enumerate(zip(*(result.verdicts for result in results), strict=True)):
        if errors := [verdict for verdict in chain(*measures) if not all(verdict)]:
            suspicions[index] = max(((found.item.score or 0) if found else 0) for _, found in errors)
    return sorted(suspicions, key=lambda index: -suspicions[index])
