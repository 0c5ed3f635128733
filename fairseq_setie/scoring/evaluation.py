"""Scoring a whole file."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import TYPE_CHECKING

from ..records import ENTITY, Record
from ..typos import is_noisy
from .calibration import CALIBRATED, calibration_error
from .coarse import CoarseClasses
from .counts import AVERAGES
from .matching import Verdict
from .measures import MEASURES, headline, measures_of
from .results import Overall, Result
from .rule import Rule
from .totals import counts_by_record, judge_all, totals

if TYPE_CHECKING:
    from .resampling import Resampler


def evaluate(
    gold: Sequence[Record],
    predicted: Sequence[Record],
    rule: Rule,
    kinds: Collection[str] | None = None,
    *,
    macro: bool = False,
    coarse: CoarseClasses | None = None,
    resampler: "Resampler | None" = None,
    other: Sequence[Record] | None = None,
) -> list[Result]:
    """Score predictions against gold.

    Records pair by position. Call `check_paired` first if the two lists might not hold the same texts.

    Args:
        gold: The annotated records.
        predicted: A record of predictions for each of them, in the same order.
        rule: When a prediction counts as right. `Rule.for_gold(gold)` gives the usual one.
        kinds: Score only these of "entity", "relation" and "event". The default is all.
        macro: Whether to add the macro average over labels to the micro average.
        coarse: A grouping of entity labels. Each result about entities then has a part "coarse".
        resampler: A `scoring.resampling.Resampler`, which adds bootstrap confidence intervals.
        other: A second system's predictions. With a `resampler`, a paired test compares the two.

    Returns:
        A result for each measure that gold has anything to count for, with the `headline` measure first; never none. If
        some gold records are marked as noisy and some are not, each result has the parts "clean" and "noisy". If
        the rule compares attributes, it has "without attributes", and "by NAME" for each attribute alone.

    Raises:
        ValueError: The lists differ in length.
        SetieError: An entity label has no class in `coarse`.

    Example:
        >>> from fairseq_setie import Argument, Object, Record
        >>> from fairseq_setie.scoring import Rule, evaluate
        >>> text = "Ana met Bo."
        >>> ana, bo = (Object("entity", "PER", (Argument.at(text, "mention", [span]),)) for span in [(0, 3), (8, 10)])
        >>> gold, predicted = [Record("1", text, (ana, bo))], [Record("1", text, (ana,))]
        >>> (result,) = evaluate(gold, predicted, Rule.for_gold(gold))
        >>> result.measure, result.counts
        ('entity', Counts(hits=1, gold=2, predicted=1))
        >>> round(result.counts.f1, 2)
        66.67
    """
    scorer = _Scorer(list(AVERAGES) if macro else ["micro"], resampler)
    systems = [predicted] if other is None else [predicted, other]
    results = []
    for measure in measures_of(gold, kinds) or [headline(gold, kinds)]:
        result = scorer.score(gold, systems, measure, rule)
        if coarse and MEASURES[measure] == ENTITY:
            expected, *found = map(coarse.applied, [gold, *systems])
            result.parts["coarse"] = scorer.score(expected, found, measure, replace(rule, coarse=coarse.name))
        if names := rule.attributes_of(measure):
            plain = replace(rule, attributes=frozenset())
            rules = {f"by {name}": replace(plain, by_attribute=name) for name in names} | {"without attributes": plain}
            for name, each in rules.items():
                # A score stands for the whole object, so the part has no calibration error.
                result.parts[name] = replace(scorer.score(gold, systems, measure, each), calibration_error=None)
        results.append(result)
    return results


@dataclass(frozen=True)
class _Scorer:
    averages: list[str]
    resampler: Resampler | None

    def score(self, gold: Sequence[Record], systems: Sequence[Sequence[Record]], measure: str, rule: Rule) -> Result:
        """Score the first of `systems`, and compare it with the second if there is one."""
        verdicts = [judge_all(gold, predicted, measure, rule) for predicted in systems]
        result, noisy = self._summed(verdicts, measure, rule), list(map(is_noisy, gold))
        if any(noisy) and not all(noisy):
            for name, chosen in {"clean": [not each for each in noisy], "noisy": noisy}.items():
                subset = [list(compress(system, chosen)) for system in verdicts]
                result.parts[name] = self._summed(subset, measure, replace(rule, subset=name))
        return result

    def _summed(self, verdicts: list[list[list[Verdict]]], measure: str, rule: Rule) -> Result:
        """Sum `verdicts`, which are indexed by system and then by record, into the first system's result."""
        ours, theirs = counts_by_record(verdicts[0]), counts_by_record(verdicts[1]) if verdicts[1:] else None
        labels, averages = totals(ours), {}
        for name in self.averages:
            average = AVERAGES[name]
            intervals = self.resampler.intervals(ours, average) if self.resampler else None
            comparison = self.resampler.compare(ours, theirs, average) if self.resampler and theirs else None
            averages[name] = Overall(average(labels.values()), intervals, comparison)
        error = calibration_error(chain.from_iterable(verdicts[0])) if measure in CALIBRATED else None
        return Result(measure, rule, labels, averages, verdicts[0], error)
