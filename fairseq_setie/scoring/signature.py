"""The signature, which names the rule behind a score, and the line that carries both."""

from ..records import EVENT, RELATION
from .counts import Counts, Score
from .facts import counts_repeats
from .measures import MEASURES
from .rule import Rule


def signature(measure: str, rule: Rule, average: str = "micro") -> str:
    """The measure, then each setting that bears on it."""
    kind = MEASURES[measure]
    settings = {"match": str(rule.match)}
    if kind != EVENT:
        settings["types"] = "none" if kind == RELATION and not rule.typed else rule.types
    settings["count"] = "multisets" if counts_repeats(measure, rule) else "sets"
    if kind == RELATION:
        settings["symmetric"] = ",".join(sorted(rule.symmetric)) or "none"
    settings["average"] = average
    optional = {"bio": rule.bio, "coarse": rule.coarse, "subset": rule.subset}
    settings |= {name: value for name, value in optional.items() if value}
    return "|".join([measure, *(f"{name}:{value}" for name, value in settings.items())])


def summary(counts: Counts | Score, measure: str, rule: Rule, average: str = "micro") -> str:
    figures = f"P={counts.precision:.2f} R={counts.recall:.2f} F1={counts.f1:.2f}"
    return f"{figures} {signature(measure, rule, average)}"
