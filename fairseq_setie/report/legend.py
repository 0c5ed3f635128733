"""The legend: what the colours and signs of a page's records stand for."""

from collections.abc import Sequence

from .findings import FALSE_POSITIVE, HIT, MISS, UNSCORED, Finding
from .markup import Html, tag
from .palette import Palette

_MEANINGS = {
    HIT: ("hit", "predicted and in gold"),
    FALSE_POSITIVE: ("false positive", "predicted only"),
    MISS: ("miss", "in gold only"),
    UNSCORED: ("not scored", "gold has none of its kind"),
}
OPEN_UP_TO = 24
"""A legend with more colours than this starts folded."""


def outcome_legend(findings: Sequence[Finding]) -> Html:
    outcomes = {HIT, FALSE_POSITIVE, MISS, *(finding.outcome for finding in findings)}
    entries = [
        tag("span", tag("mark", name, class_=outcome), meaning)
        for outcome, (name, meaning) in _MEANINGS.items()
        if outcome in outcomes
    ]
    if any(finding.wrong_attributes for finding in findings):
        entries.append(tag("span", tag("span", "attribute", class_="attribute wrong"), "the object’s only error"))
    return _legend(entries)


def colour_legend(palette: Palette) -> Html:
    return _legend([tag("mark", name, class_=palette.tone(name)) for name in sorted(palette)])


def _legend(entries: list[Html]) -> Html:
    notes = tag("span", tag("small", "1"), "a place in the text"), tag("span", tag("data", "0.80"), "confidence")
    content = tag("summary", "Legend"), tag("div", *entries, *notes)
    return tag("details", *content, id="legend", class_="setie", open="" if len(entries) <= OPEN_UP_TO else None)
