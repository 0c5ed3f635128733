"""Precision, recall and F1 of predicted objects, under a rule that every score names in its signature."""

from .counts import Counts
from .matching import count, count_by_label
from .measures import headline
from .rule import Rule
from .signature import signature, summary

__all__ = ["Counts", "Rule", "count", "count_by_label", "headline", "signature", "summary"]
