"""The signature, which names the rule behind a score, and the line that carries both."""

from ..records import EVENT, RELATION
from .counts import Counts, Score
from .facts import counts_repeats
from .measures import MEASURES
from .rule import Rule


def signature(measure: str, rule: Rule, average: str = "micro") -> str:
    """Describe how a score was computed. Two scores on the same data are comparable if their signatures are equal.

    Args:
        measure: What was counted, such as "relation".
        rule: The rule that was applied.
        average: "micro" or "macro".

    Returns:
        The measure, followed by each setting that affects it.

    Raises:
        KeyError: The measure is unknown.

    Example:
        >>> from fairseq_setie.scoring import Rule, signature
        >>> signature("entity", Rule())
        'entity|match:offsets|types:strict|count:sets|average:micro'
    """
    kind = MEASURES[measure]
    settings = {"match": str(rule.match)}
    if kind != EVENT:
        settings["types"] = "none" if kind == RELATION and not rule.typed else rule.types
    settings["count"] = "multisets" if counts_repeats(measure, rule) else "sets"
    if kind == RELATION:
        settings["symmetric"] = ",".join(sorted(rule.symmetric)) or "none"
    settings["average"] = average
    optional = {"attributes": ",".join(rule.attributes_of(measure)), "by": rule.by_attribute}
    optional |= {"bio": rule.bio, "coarse": rule.coarse, "subset": rule.subset}
    settings |= {name: value for name, value in optional.items() if value}
    return "|".join([measure, *(f"{name}:{value}" for name, value in settings.items())])


def summary(counts: Counts | Score, measure: str, rule: Rule, average: str = "micro") -> str:
    """Format a score as the line that `setie score` ends with.

    Args:
        counts: The counts, or the `score` of one of a result's averages.
        measure: What was counted, such as "relation".
        rule: The rule that was applied.
        average: "micro" or "macro". It is only named in the signature.

    Returns:
        Precision, recall and F1 in percent, followed by the signature.

    Raises:
        KeyError: The measure is unknown.

    Example:
        >>> from fairseq_setie.scoring import Counts, Rule, summary
        >>> summary(Counts(hits=1, gold=2, predicted=1), "trigger", Rule())
        'P=100.00 R=50.00 F1=66.67 trigger|match:offsets|count:multisets|average:micro'
    """
    figures = f"P={counts.precision:.2f} R={counts.recall:.2f} F1={counts.f1:.2f}"
    return f"{figures} {signature(measure, rule, average)}"
