"""Names that gold and predictions spell in different case, and that therefore never match."""

from collections import defaultdict
from collections.abc import Iterable

from ..records import ENTITY, EVENT, RELATION, Object
from .rule import Rule


def case_clashes(gold: Iterable[Object], predicted: Iterable[Object], rule: Rule) -> list[str]:
    """A phrase for each label, role, type or attribute that `rule` compares and that has several spellings."""
    expected, found = _spellings(gold, rule), _spellings(predicted, rule)
    return [
        f"the {key[0]} {_listed(expected[key])} in gold is {_listed(found[key])} here"
        for key in sorted(expected.keys() & found.keys())
        if len(expected[key] | found[key]) > 1
    ]


def _spellings(objects: Iterable[Object], rule: Rule) -> dict[tuple[str, str], set[str]]:
    """The spellings of each name, by what it names and its case-folded form."""
    names: set[tuple[str, str]] = set()
    for item in objects:
        if item.kind != ENTITY or rule.types == "strict":
            names.add((f"{item.kind} label", item.label))
        for name, value in item.attributes.items() if rule.attributes else ():
            names.update([("attribute", name), (name, value)])
        if item.kind == EVENT:
            names.update(("role", argument.role) for argument in item.arguments[1:])
        elif item.kind == RELATION and rule.typed and rule.types == "strict":
            names.update(("type", argument.type) for argument in item.arguments if argument.type)
    spellings = defaultdict(set)
    for what, name in names:
        spellings[what, name.casefold()].add(name)
    return spellings


def _listed(names: set[str]) -> str:
    return " or ".join(map(repr, sorted(names)))
