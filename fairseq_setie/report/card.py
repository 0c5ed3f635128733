"""One record: its marked text, then its relations and events as arrows, then its entities and its context."""

from collections.abc import Sequence
from typing import Any

from ..records import ENTITY, TRIGGER, Argument, Record
from .findings import UNSCORED, Finding, findings_of
from .highlight import highlight
from .markup import Html, asset, join, tag
from .places import Palette, Places, places_of


def record_html(record: Record) -> str:
    """Draw one record as the report does. Notebooks use this to display a `Record`.

    Args:
        record: The record, with its objects and any context.

    Returns:
        An HTML fragment with its own style and no script. All text from the record is escaped.
    """
    return str(join(tag("style", asset("record.css")), card(record, findings_of(record, {}), Palette())))


def card(record: Record, findings: Sequence[Finding], palette: Palette) -> Html:
    places = places_of(findings, palette)
    arrows: list[Html] = []
    entities: list[Html] = []
    for index, finding in enumerate(findings):
        row = tag("li", *_cells(record, finding, places), class_=finding.outcome, data_finding=index)
        (entities if finding.measure == ENTITY else arrows).append(row)
    return tag(
        "article",
        tag("header", record.id),
        tag("p", highlight(record.text, places.values()), dir="auto"),
        tag("ul", *arrows, class_="arrows") if arrows else "",
        tag("ul", *entities, class_="entities") if entities else "",
        _context(record.context) if record.context else "",
        class_="setie tex2jax_ignore mathjax_ignore",  # or a notebook would typeset what lies between dollar signs
    )


def _context(passages: Sequence[dict[str, Any]]) -> Html:
    count = f"{len(passages)} passage{'s' * (len(passages) > 1)}"
    return tag("details", tag("summary", f"Context: {count}"), *map(_passage, passages))


def _passage(passage: dict[str, Any]) -> Html:
    score = passage.get("score")
    origin = passage.get("doc_id"), f"{score:.2f}" if isinstance(score, float) else score
    cited = " · ".join(str(part) for part in origin if part is not None)
    return tag("blockquote", tag("div", str(passage.get("text", "")), dir="auto"), tag("cite", cited) if cited else "")


def _cells(record: Record, finding: Finding, places: Places) -> list[Html]:
    outcome = tag("em", "" if finding.outcome == UNSCORED else finding.outcome.replace("-", " "))
    head, *tail = (_argument(record, argument, places) for argument in finding.arguments)
    style = "arrow" if tail else "event" if finding.measure == TRIGGER else None
    return [outcome, head, tag("b", finding.label, class_=style), *tail, _confidence(finding.score)]


def _argument(record: Record, argument: Argument, places: Places) -> Html:
    role = f"{argument.role}: {argument.type}" if argument.type else argument.role
    if not argument.spans:
        return tag("bdi", argument.text or "implicit", class_="implicit" if argument.implicit else None, title=role)
    place = places[argument.spans]
    words = " … ".join(record.text[start:end] for start, end in argument.spans)
    return tag("bdi", words, class_=place.tone, data_place=place.number, title=role)


def _confidence(score: float | None) -> Html:
    if score is None:
        return Html()
    return tag("data", f"{score:.2f}", value=score, style=f"--share:{score:.0%}")
