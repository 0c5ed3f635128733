"""Precision, recall and F1 of predicted objects.

`evaluate` scores a list of records, and `count` one record. A `Rule` says when a prediction is right. A measure says
what is counted: "relation", "argument" (of events), "trigger", "entity" or "discontinuous" (entities).

`scoring.resampling`, which adds confidence intervals, needs numpy and so is not imported here.
"""

from .coarse import MULTICONER, CoarseClasses
from .counts import Counts
from .evaluation import evaluate
from .matching import count, count_by_label
from .measures import headline
from .pairing import check_paired
from .results import Result
from .rule import Rule
from .signature import signature, summary

__all__ = [
    "MULTICONER",
    "CoarseClasses",
    "Counts",
    "Result",
    "Rule",
    "check_paired",
    "count",
    "count_by_label",
    "evaluate",
    "headline",
    "signature",
    "summary",
]
