"""One record: its marked text, then its relations and events as arrows, then its entities and its context."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from ..records import ENTITY, EVENT, TRIGGER, TRUE, Argument, Record
from .findings import FALSE_POSITIVE, UNSCORED, Finding, findings_of, words_of
from .highlight import highlight
from .markup import Html, asset, breakable, join, tag
from .palette import Palette
from .places import Places, coloured_names, places_of, tone


def record_html(record: Record, labels: Iterable[str] = ()) -> str:
    """Draw one record as the report does. Notebooks use this to display a `Record`.

    Args:
        record: The record, with its objects and any context.
        labels: Names to give colours to first. Pass the same ones for each record, and each keeps its colour.

    Returns:
        An HTML fragment with its own style and no script. All text from the record is escaped. It is dark if the
        page's `color-scheme` is.
    """
    findings = findings_of(record)
    palette = Palette(chain(labels, coloured_names(findings)))
    return str(join(tag("style", asset("record.css"), palette.style()), card(record, findings, palette)))


def card(record: Record, findings: Sequence[Finding], palette: Palette) -> Html:
    places = places_of(findings, palette)
    events: dict[int, int] = {}
    arrows: list[Html] = []
    entities: list[Html] = []
    for index, finding in enumerate(findings):
        event = events.setdefault(id(finding.host), len(events)) if finding.host.kind == EVENT else None
        style = tone(finding.label, finding.outcome, palette)
        row = tag("li", *_cells(record, finding, places), class_=style, data_finding=index, data_event=event)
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
    head, *tail = (_argument(record, argument, places) for argument in finding.arguments)
    style = "arrow" if tail else "event" if finding.measure == TRIGGER else None
    label = tag("b", finding.label, class_=style)
    return [tag("em", _outcome(finding)), head, label, *tail, _attributes(finding), _confidence(finding.score)]


def _outcome(finding: Finding) -> str:
    if finding.outcome == FALSE_POSITIVE and finding.wrong_attributes:
        return "wrong attribute"
    return "" if finding.outcome == UNSCORED else finding.outcome.replace("-", " ")


def _attributes(finding: Finding) -> Html:
    """Its attributes, and any that is wrong by being absent."""
    values, wrong = finding.attributes, finding.wrong_attributes

    def chip(name: str) -> Html:
        words = f"no {name}" if name not in values else name if values[name] == TRUE else f"{name}: {values[name]}"
        return tag("span", breakable(words), class_="attribute wrong" if name in wrong else "attribute")

    names = sorted({*values, *wrong})
    return tag("span", *map(chip, names), class_="attributes") if names else Html()


def _argument(record: Record, argument: Argument, places: Places) -> Html:
    role = f"{argument.role}: {argument.type}" if argument.type else argument.role
    words = words_of(argument, record.text)
    if not argument.spans:
        return tag("bdi", words or "implicit", class_="implicit" if argument.implicit else None, title=role)
    place = places[argument.spans]
    return tag("bdi", words, class_=place.tone, data_place=place.number, title=role)


def _confidence(score: float | None) -> Html:
    if score is None:
        return Html()
    return tag("data", f"{score:.2f}", value=score, style=f"--share:{score:.0%}")
