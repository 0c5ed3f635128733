"""Findings: the facts of a record as the report lists them, each with its outcome."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..records import EVENT, KINDS, RELATION, TRIGGER, Argument, Object, Record
from ..scoring import Result, Rule
from ..scoring.facts import Fact, facts
from ..scoring.measures import DISCONTINUOUS, MEASURES
from .confusion import Cell, Pair, pairs
from .events import Partners

HIT, FALSE_POSITIVE, MISS, UNSCORED = OUTCOMES = ("hit", "false-positive", "miss", "unscored")
LISTED = [measure for measure in MEASURES if measure != DISCONTINUOUS]
"""Discontinuous entities are listed among the others."""


class Finding(NamedTuple):
    measure: str
    fact: Fact
    outcome: str
    host: Object
    """The object that it is listed with: its own, or the predicted event that a missed argument belongs in."""
    cell: Cell | None = None
    attribute_cells: Mapping[str, Cell] = {}
    """Its cell in the matrix of each attribute."""
    wrong_attributes: Sequence[str] = ()
    """The attributes in which gold and the prediction differ, if they differ in nothing else."""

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
    def attributes(self) -> Mapping[str, str]:
        """Those of its object. An event's are shown with its trigger alone."""
        return {} if self.fact.position else dict(self.fact.item.attribute_pairs)

    @property
    def score(self) -> float | None:
        return None if self.outcome == MISS else self.fact.item.score


def findings_of(
    record: Record, results: Sequence[Result] = (), number: int = 0, kinds: Collection[str] | None = None
) -> list[Finding]:
    """The findings of the record that is `number` in `results`, in reading order. Other measures are unscored."""
    judged = {result.measure: result for result in results}
    partners = Partners(judged[TRIGGER], number, record.text) if TRIGGER in judged else None
    found: list[Finding] = []
    for measure in LISTED:
        if MEASURES[measure] not in (kinds or KINDS):
            continue
        if measure in judged:
            found += _scored(judged[measure], number, record.text, partners if MEASURES[measure] == EVENT else None)
        else:
            unscored = facts(record.objects, measure, Rule(), record.text)
            found += (Finding(measure, fact, UNSCORED, fact.item) for fact in unscored)
    hosts = dict.fromkeys(map(id, (*record.objects, *(finding.host for finding in found))))
    ranks = {host: rank for rank, host in enumerate(hosts)}

    def order(finding: Finding) -> tuple[object, ...]:
        host, spans = finding.host, [argument.spans for argument in finding.arguments]
        if host.kind != EVENT:
            return False, spans, ranks[id(host)]
        return True, host.arguments[0].spans, ranks[id(host)], spans[1:], finding.outcome == MISS

    return sorted(found, key=order)


def _scored(result: Result, number: int, text: str, partners: Partners | None) -> Iterator[Finding]:
    attribute_cells: defaultdict[tuple[int, bool], dict[str, Cell]] = defaultdict(dict)
    for name, part in by_attribute(result).items():
        for pair in pairs(part.verdicts[number], part, text):
            for fact, outcome in _rows(pair):
                attribute_cells[id(fact.item), outcome == MISS][name] = pair.cell

    verdicts = result.verdicts[number]
    for pair in pairs(partners.reassigned(verdicts) if partners else verdicts, result, text):
        wrong = _wrong_attributes(pair, result)
        for fact, outcome in _rows(pair):
            host = partners.host(fact.item) if partners and outcome == MISS else fact.item
            cells = attribute_cells[id(fact.item), outcome == MISS]
            yield Finding(result.measure, fact, outcome, host, pair.cell, cells, wrong)


def _rows(pair: Pair) -> Iterator[tuple[Fact, str]]:
    if pair.predicted:
        yield pair.predicted, HIT if pair.hit else FALSE_POSITIVE
    if pair.gold and not pair.hit:
        yield pair.gold, MISS


def _wrong_attributes(pair: Pair, result: Result) -> list[str]:
    if not (pair.gold and pair.predicted and pair.cell.wrong_attribute):
        return []
    gold, predicted = pair.gold.item.attributes, pair.predicted.item.attributes
    return [name for name in result.rule.attributes_of(result.measure) if gold.get(name) != predicted.get(name)]


def by_attribute(result: Result) -> dict[str, Result]:
    """The parts of `result` that score one attribute alone, by its name."""
    return {part.rule.by_attribute: part for part in result.parts.values() if part.rule.by_attribute}


def words_of(argument: Argument, text: str) -> str:
    """What an argument says, or nothing if it is implicit."""
    return " … ".join(text[start:end] for start, end in argument.spans) or argument.text or ""
