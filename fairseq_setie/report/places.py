"""Places: the parts of a text that findings point at, numbered in reading order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..records import RELATION, Argument, Span
from .findings import OUTCOMES, UNSCORED, Finding

COLOURS = 7
"""The number of colours that `record.css` defines."""


class Palette:
    """Gives each name the next colour when it is first seen, so that a page uses one colour for one name."""

    def __init__(self) -> None:
        self._colours: dict[str, int] = {}

    def tone(self, name: str, outcome: str) -> str:
        """The CSS class to draw in: that of the outcome if there is one, or else the name's colour."""
        if outcome != UNSCORED:
            return outcome
        return f"c{self._colours.setdefault(name, len(self._colours) % COLOURS)}"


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
    outcome: str
    own: bool
    """Whether `name` is the label of an entity or a trigger, as opposed to an argument's role or type."""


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
        yield _Use(first, finding.label, finding.outcome, own=True)
    for argument in finding.arguments if finding.measure == RELATION else others:
        yield _Use(argument, argument.type or argument.role, finding.outcome, own=False)


def _place(number: int, spans: tuple[Span, ...], uses: list[_Use], palette: Palette) -> Place:
    names: dict[str, str] = {}
    for use in [use for use in uses if use.own] or uses:
        names.setdefault(use.name, palette.tone(use.name, use.outcome))
    mentions = frozenset(span for use in uses for span in use.argument.mentions)
    return Place(number, spans, mentions.difference(spans), names)
