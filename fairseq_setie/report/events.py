"""Which predicted event each gold event belongs with.

Scoring matches triggers and arguments separately, so among events that share a trigger it does not say.
"""

from collections import defaultdict
from itertools import product

from ..records import TRIGGER, Object
from ..scoring import Result
from ..scoring.facts import Fact, facts
from ..scoring.matching import Verdict
from ..scoring.measures import ARGUMENT
from .confusion import without_attributes


class Partners:
    """Pairs gold and predicted events of one label and trigger: first by attributes, then by shared arguments."""

    def __init__(self, triggers: Result, number: int, text: str) -> None:
        """`triggers` is the result of that measure, and `number` and `text` are those of one record in it."""
        self._rule, self._text = triggers.rule, text
        verdicts = triggers.verdicts[number]
        gold = [without_attributes(each.gold, triggers, text) for each in verdicts if each.gold]
        predicted = [without_attributes(each.predicted, triggers, text) for each in verdicts if each.predicted]
        candidates = [(one.item, other.item) for one, other in product(gold, predicted) if _matches(one, other)]
        self._partners: dict[int, Object] = {}
        taken = set()
        for expected, found in sorted(candidates, key=lambda pair: self._likeness(*pair), reverse=True):
            if id(expected) not in self._partners and id(found) not in taken:
                self._partners[id(expected)] = found
                taken.add(id(found))

    def host(self, gold: Object) -> Object:
        """The event to list the misses of `gold` under: its partner, or itself if it has none."""
        return self._partners.get(id(gold), gold)

    def reassigned(self, verdicts: list[Verdict]) -> list[Verdict]:
        """The same hits and misses, but of equal gold facts, the missed ones are those that their partners lack."""
        equal = defaultdict(list)
        for gold, predicted in verdicts:
            if gold:
                equal[gold.label, gold.keys].append((gold, predicted))
        moved = [verdict for verdict in verdicts if not verdict.gold]
        for group in equal.values():
            expected = sorted((gold for gold, _ in group), key=self._partner_has)
            found = sorted((predicted for _, predicted in group), key=bool)
            moved += map(Verdict, expected, found, strict=True)
        return moved

    def _partner_has(self, gold: Fact) -> bool:
        partner = self._partners.get(id(gold.item))
        return partner is not None and self._has(partner, gold)

    def _likeness(self, gold: Object, predicted: Object) -> tuple[int, float]:
        """Whether the trigger is a hit, attributes included, and the share of the arguments that both events have."""
        trigger, arguments = (
            sum(self._has(predicted, fact) for fact in facts([gold], measure, self._rule, self._text))
            for measure in (TRIGGER, ARGUMENT)
        )
        return trigger, arguments / (len(gold.arguments) + len(predicted.arguments))

    def _has(self, predicted: Object, gold: Fact) -> bool:
        measure = ARGUMENT if gold.position else TRIGGER
        return any(_matches(gold, fact) for fact in facts([predicted], measure, self._rule, self._text))


def _matches(gold: Fact, predicted: Fact) -> bool:
    return gold.label == predicted.label and predicted.key in gold.keys
