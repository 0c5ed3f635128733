"""Places: the parts of a text that findings point at, numbered in reading order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..records import RELATION, Argument, Span
from .findings import OUTCOMES, UNSCORED, Finding
from .palette import Palette


class Place(NamedTuple):
    number: int
    spans: tuple[Span, ...]
    mentions: frozenset[Span]
    names: dict[str, str]
    """The labels or roles to show at the place, each with its CSS class, hits first."""

    @property
    def tone(self) -> str:
        return next(iter(self.names.values()))


Places = dict[tuple[Span, ...], Place]


class _Use(NamedTuple):
    argument: Argument
    name: str
    coloured_as: str
    """The name whose colour it has: its own, or its relation's label if it has only a role."""
    outcome: str
    own: bool
    """Whether `name` is the label of an entity or a trigger, as opposed to an argument's role or type."""


def coloured_names(findings: Iterable[Finding]) -> Iterator[str]:
    """The names that drawing `findings` needs a colour for."""
    for finding in findings:
        yield finding.label
        yield from (use.coloured_as for use in _uses(finding))


def tone(name: str, outcome: str, palette: Palette) -> str:
    """The CSS class to draw in: the name's colour if there is no outcome and it has one, or else the outcome."""
    return (outcome == UNSCORED and palette.tone(name)) or outcome


def places_of(findings: Sequence[Finding], palette: Palette) -> Places:
    uses = defaultdict(list)
    for finding in sorted(findings, key=lambda finding: OUTCOMES.index(finding.outcome)):
        for use in _uses(finding):
            if use.argument.spans:
                uses[use.argument.spans].append(use)
    return {spans: _place(number, spans, uses[spans], palette) for number, spans in enumerate(sorted(uses), 1)}


def _uses(finding: Finding) -> Iterator[_Use]:
    first, *others = finding.arguments
    if not others:
        yield _Use(first, finding.label, finding.label, finding.outcome, own=True)
    for argument in finding.arguments if finding.measure == RELATION else others:
        yield _Use(argument, argument.type or argument.role, argument.type or finding.label, finding.outcome, own=False)


def _place(number: int, spans: tuple[Span, ...], uses: list[_Use], palette: Palette) -> Place:
    names: dict[str, str] = {}
    for use in [use for use in uses if use.own] or uses:
        wanted = tone(use.coloured_as, use.outcome, palette)
        if names.setdefault(use.name, wanted) != wanted and not {names[use.name], wanted} & set(OUTCOMES):
            names[use.name] = UNSCORED  # an aspect of both polarities has the colour of neither
    mentions = frozenset(span for use in uses for span in use.argument.mentions)
    return Place(number, spans, mentions.difference(spans), names)
