"""A text with its places marked. Marks nest, and one that crosses another's end is drawn in two pieces."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from .markup import Html, join, opening, tag
from .places import Place

DEPTH = 8
"""The most marks that are drawn inside each other. Deeper ones show only their captions."""

_CLOSING = Html("</mark>")


class _Mark(NamedTuple):
    start: int
    end: int
    place: Place


def highlight(text: str, places: Iterable[Place]) -> Html:
    marks = [_Mark(*span, place) for place in places for span in (*place.spans, *place.mentions)]
    starting = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: -mark.end):
        starting[mark.start].append(mark)
    cuts = sorted({0, len(text), *starting, *(mark.end for mark in marks)})

    parts: list[str] = []
    covering: list[_Mark] = []  # the outermost first
    for cut, following in zip(cuts, [*cuts[1:], len(text)], strict=True):
        kept = next((depth for depth, mark in enumerate(covering) if mark.end == cut), len(covering))
        for depth in reversed(range(kept, len(covering))):
            if covering[depth].end == cut:
                parts.append(_caption(covering[depth]))
            if depth < DEPTH:
                parts.append(_CLOSING)
        covering = [mark for mark in covering if mark.end > cut] + starting[cut]
        parts += [*map(_opening, covering[kept:DEPTH]), text[cut:following]]
    return join(*parts)


def _opening(mark: _Mark) -> Html:
    return opening("mark", class_=mark.place.tone, data_place=mark.place.number)


def _caption(mark: _Mark) -> Html:
    """The number and names after a mark. They are HTML attributes, so that copying the text does not copy them."""
    place = mark.place
    if mark.end < place.spans[-1][1] and (mark.start, mark.end) in place.spans:
        return tag("small", data_number=f"{place.number}…")
    names = (tag("i", class_=tone, data_name=name) for name, tone in place.names.items())
    return tag("small", *names, data_number=place.number)
