"""Deciding hits: one record's predictions matched one-to-one with its gold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..records import Object
from .counts import Counts
from .facts import Fact, counts_repeats, facts
from .rule import Rule


class Verdict(NamedTuple):
    """A hit has both facts, a miss only the gold one, and a false positive only the predicted one."""

    gold: Fact | None
    predicted: Fact | None

    @property
    def fact(self) -> Fact:
        fact = self.predicted or self.gold
        assert fact
        return fact

    @property
    def counts(self) -> Counts:
        return Counts(int(all(self)), int(self.gold is not None), int(self.predicted is not None))


def count(gold: Sequence[Object], predicted: Sequence[Object], measure: str, rule: Rule, text: str = "") -> Counts:
    """Score the predictions for one record.

    Args:
        gold: The record's annotated objects.
        predicted: Its predicted objects.
        measure: What to count: "relation", "argument", "trigger", "entity" or "discontinuous".
        rule: When a prediction counts as right.
        text: The record's text. It is needed only to compare the other `mentions` of an argument as strings.

    Returns:
        The counts over all labels. Those of several records add up with `+`.

    Raises:
        KeyError: The measure is unknown, and there is an object to count.
    """
    return sum(count_by_label(gold, predicted, measure, rule, text).values(), Counts())


def count_by_label(
    gold: Sequence[Object], predicted: Sequence[Object], measure: str, rule: Rule, text: str = ""
) -> dict[str, Counts]:
    """Score the predictions for one record, label by label.

    Args:
        gold: The record's annotated objects.
        predicted: Its predicted objects.
        measure: What to count, as for `count`.
        rule: When a prediction counts as right.
        text: The record's text, as for `count`.

    Returns:
        The counts of each label that occurs on either side. For the measure "argument", the keys are roles.

    Raises:
        KeyError: The measure is unknown, and there is an object to count.
    """
    return by_label(judge(gold, predicted, measure, rule, text))


def by_label(verdicts: Iterable[Verdict]) -> dict[str, Counts]:
    labels: defaultdict[str, Counts] = defaultdict(Counts)
    for verdict in verdicts:
        labels[verdict.fact.label] += verdict.counts
    return dict(labels)


def judge(gold: Sequence[Object], predicted: Sequence[Object], measure: str, rule: Rule, text: str) -> list[Verdict]:
    """A verdict on each fact that counts. Of predictions that compete for a hit, the most confident gets it."""
    ranked = sorted(predicted, key=lambda item: -(item.score or 0))
    sides: defaultdict[str, tuple[list[Fact], list[Fact]]] = defaultdict(lambda: ([], []))
    for side, objects in enumerate((gold, ranked)):
        for fact in facts(objects, measure, rule, text):
            sides[fact.label][side].append(fact)
    repeats = counts_repeats(measure, rule)
    return [verdict for both in sides.values() for verdict in pair_up(*both, repeats=repeats)]


def pair_up(gold: list[Fact], predicted: list[Fact], *, repeats: bool) -> Iterator[Verdict]:
    """Match facts by their keys, whatever their labels."""
    if not repeats:
        gold = list({fact.keys: fact for fact in gold}.values())
        predicted = _first_of_each(predicted)
    candidates = _candidates(gold, predicted)
    holder = _most_pairs(candidates)
    for index, fact in enumerate(gold):
        yield Verdict(fact, predicted[holder[index]] if index in holder else None)
    paired = set(holder.values())
    for index, fact in enumerate(predicted):
        # Without `repeats`, a right but unpaired prediction restates a hit with other mentions, and is not counted.
        if index not in paired and (repeats or not candidates[index]):
            yield Verdict(None, fact)


def _first_of_each(predicted: list[Fact]) -> list[Fact]:
    first: dict[object, Fact] = {}
    for fact in predicted:
        first.setdefault((fact.key, fact.keys), fact)
    return list(first.values())


def _candidates(gold: list[Fact], predicted: list[Fact]) -> list[list[int]]:
    """For each prediction, the indices of the gold facts that it would hit."""
    accepting = defaultdict(list)
    for index, fact in enumerate(gold):
        for key in fact.keys:
            accepting[key].append(index)
    return [accepting[fact.key] for fact in predicted]


def _most_pairs(candidates: list[list[int]]) -> dict[int, int]:
    """A maximum matching, from gold index to prediction index. Greedy matching fails if gold facts share a mention."""
    holder: dict[int, int] = {}
    for prediction in range(len(candidates)):
        holder.update(_make_room(prediction, candidates, holder))
    return holder


def _make_room(newcomer: int, candidates: list[list[int]], holder: dict[int, int]) -> dict[int, int]:
    """The shortest augmenting path that pairs `newcomer`, as gold indices with their new predictions; empty if none."""
    seen = set()
    queue: list[tuple[int, dict[int, int]]] = [(newcomer, {})]
    for prediction, moves in queue:
        for fact in candidates[prediction]:
            if fact not in holder:
                return moves | {fact: prediction}
            if fact not in seen:
                seen.add(fact)
                queue.append((holder[fact], moves | {fact: prediction}))
    return {}
