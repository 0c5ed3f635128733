"""Confusions: a record's errors paired up, so that a wrong label on the right span is one mistake and not two."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..records import Record
from ..scoring import Result
from ..scoring.facts import Fact, facts
from ..scoring.matching import Verdict, pair_up


class Cell(NamedTuple):
    """A place in the confusion matrix. An empty label stands for no fact on that side."""

    gold: str
    predicted: str
    hit: bool

    @property
    def wrong_attribute(self) -> bool:
        """Whether the only error is in an attribute."""
        return self.gold == self.predicted and not self.hit


class Pair(NamedTuple):
    gold: Fact | None
    predicted: Fact | None
    hit: bool

    @property
    def cell(self) -> Cell:
        return Cell(self.gold.label if self.gold else "", self.predicted.label if self.predicted else "", self.hit)


def pairs(verdicts: list[Verdict], result: Result, text: str) -> Iterator[Pair]:
    """One record's hits; then its misses and false positives, paired if they differ only in attributes or label."""
    misses: defaultdict[str, list[Fact]] = defaultdict(list)
    false_positives: defaultdict[str, list[Fact]] = defaultdict(list)
    for verdict in verdicts:
        if all(verdict):
            yield Pair(*verdict, hit=True)
        else:
            errors = misses if verdict.gold else false_positives
            errors[verdict.fact.label].append(without_attributes(verdict.fact, result, text))
    alike = [
        verdict
        for label in misses | false_positives
        for verdict in pair_up(misses[label], false_positives[label], repeats=True)
    ]
    gold = [gold for gold, predicted in alike if gold and not predicted]
    predicted = [predicted for gold, predicted in alike if predicted and not gold]
    yield from (Pair(*verdict, hit=False) for verdict in (*filter(all, alike), *pair_up(gold, predicted, repeats=True)))


def without_attributes(fact: Fact, result: Result, text: str) -> Fact:
    """A fact of `result` as it would be if attributes were not compared."""
    if not result.rule.attributes_of(result.measure):
        return fact
    return next(facts([fact.item], result.measure, replace(result.rule, attributes=frozenset()), text))


def confusion(result: Result, records: Sequence[Record]) -> Counter[Cell]:
    judged = zip(result.verdicts, records, strict=True)
    return Counter(pair.cell for verdicts, record in judged for pair in pairs(verdicts, result, record.text))
