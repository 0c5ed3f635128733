"""Counting hits: one record's predictions matched one-to-one with its gold."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from ..records import Object
from .counts import Counts
from .facts import Fact, counts_repeats, facts
from .rule import Rule


def count(gold: Sequence[Object], predicted: Sequence[Object], measure: str, rule: Rule, text: str = "") -> Counts:
    """The counts of one record. Its `text` is needed only to match other mentions as strings."""
    return sum(count_by_label(gold, predicted, measure, rule, text).values(), Counts())


def count_by_label(
    gold: Sequence[Object], predicted: Sequence[Object], measure: str, rule: Rule, text: str = ""
) -> dict[str, Counts]:
    sides: defaultdict[str, tuple[list[Fact], list[Fact]]] = defaultdict(lambda: ([], []))
    for side, objects in enumerate((gold, predicted)):
        for fact in facts(objects, measure, rule, text):
            sides[fact.label][side].append(fact)
    counter = _count_multisets if counts_repeats(measure, rule) else _count_sets
    return {label: counter(*both) for label, both in sides.items()}


def _count_multisets(gold: list[Fact], predicted: list[Fact]) -> Counts:
    candidates = _candidates([fact.keys for fact in gold], predicted)
    return Counts(_most_pairs(candidates), len(gold), len(predicted))


def _count_sets(gold: list[Fact], predicted: list[Fact]) -> Counts:
    distinct = {fact.keys for fact in gold}
    candidates = _candidates(distinct, set(predicted))
    hits = _most_pairs(candidates)
    # A right prediction left without a partner repeats a hit by other mentions, so it is not counted.
    return Counts(hits, len(distinct), hits + candidates.count([]))


def _candidates(gold: Iterable[frozenset[Hashable]], predicted: Iterable[Fact]) -> list[list[int]]:
    """For each prediction, the indices of the gold facts that it would hit."""
    accepting = defaultdict(list)
    for index, keys in enumerate(gold):
        for key in keys:
            accepting[key].append(index)
    return [accepting[fact.key] for fact in predicted]


def _most_pairs(candidates: list[list[int]]) -> int:
    """The size of a maximum matching. A greedy one would depend on order where gold facts share a mention."""
    holder: dict[int, int] = {}
    for prediction in range(len(candidates)):
        holder.update(_make_room(prediction, candidates, holder))
    return len(holder)


def _make_room(newcomer: int, candidates: list[list[int]], holder: dict[int, int]) -> dict[int, int]:
    """The shortest chain of moves, as gold facts with their new holders, that gives `newcomer` a partner."""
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
