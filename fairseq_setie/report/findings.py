"""Findings: the facts of a record as the report lists them, each with its outcome."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from ..records import EVENT, KINDS, RELATION, Argument, Record
from ..scoring import Rule
from ..scoring.facts import Fact, facts
from ..scoring.matching import Verdict
from ..scoring.measures import DISCONTINUOUS, MEASURES

HIT, FALSE_POSITIVE, MISS, UNSCORED = OUTCOMES = ("hit", "false-positive", "miss", "unscored")
LISTED = [measure for measure in MEASURES if measure != DISCONTINUOUS]
"""Discontinuous entities are listed among the others."""


class Finding(NamedTuple):
    measure: str
    fact: Fact
    outcome: str

    @property
    def arguments(self) -> tuple[Argument, ...]:
        """The arguments to show: an entity's or a trigger's one, a relation's two, or a trigger and one argument."""
        arguments = self.fact.item.arguments
        if self.measure == RELATION:
            return arguments
        return (arguments[0], arguments[self.fact.position]) if self.fact.position else arguments[:1]

    @property
    def label(self) -> str:
        return self.fact.label if self.fact.position else self.fact.item.label

    @property
    def score(self) -> float | None:
        return None if self.outcome == MISS else self.fact.item.score


def findings_of(
    record: Record, judged: Mapping[str, list[Verdict]], kinds: Collection[str] | None = None
) -> list[Finding]:
    """The record's findings in reading order: verdicts for the measures in `judged`, and unscored for the rest."""
    measures = [measure for measure in LISTED if MEASURES[measure] in (kinds or KINDS)]
    found = [finding for measure in measures for finding in _under(measure, record, judged)]
    ranks = {id(item): rank for rank, item in enumerate(record.objects)}

    def order(finding: Finding) -> tuple[object, ...]:
        item = finding.fact.item
        # An event's arguments follow its trigger, and the missed ones follow the predicted event that they belong to.
        rank = ranks.get(id(item), len(ranks))
        return item.kind == EVENT, item.arguments[0].spans, item.label, rank, finding.fact.position

    return sorted(found, key=order)


def _under(measure: str, record: Record, judged: Mapping[str, list[Verdict]]) -> Iterator[Finding]:
    if measure in judged:
        return (Finding(measure, verdict.fact, _outcome(verdict)) for verdict in judged[measure])
    return (Finding(measure, fact, UNSCORED) for fact in facts(record.objects, measure, Rule(), record.text))


def _outcome(verdict: Verdict) -> str:
    if verdict.predicted is None:
        return MISS
    return HIT if verdict.gold else FALSE_POSITIVE
