"""The verdicts and counts of a whole file under one measure."""

from collections import defaultdict
from collections.abc import Iterable

from ..records import Record
from .counts import Counts
from .matching import Verdict, by_label, judge
from .rule import Rule

RecordCounts = list[dict[str, Counts]]
"""Each record's counts by label. Records stay apart because they are what resampling draws."""


def judge_all(gold: Iterable[Record], predicted: Iterable[Record], measure: str, rule: Rule) -> list[list[Verdict]]:
    return [
        judge(expected.objects, found.objects, measure, rule, expected.text)
        for expected, found in zip(gold, predicted, strict=True)
    ]


def counts_by_record(records: Iterable[list[Verdict]]) -> RecordCounts:
    return [by_label(verdicts) for verdicts in records]


def totals(records: RecordCounts) -> dict[str, Counts]:
    """Each label's counts over all records, with the labels sorted."""
    labels: defaultdict[str, Counts] = defaultdict(Counts)
    for record in records:
        for label, counts in record.items():
            labels[label] += counts
    return dict(sorted(labels.items()))
