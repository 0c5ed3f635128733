"""Precision, recall and F1 of predicted objects, under a rule that every score names in its signature.

Only `resampling` needs numpy, so it is not imported here.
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
