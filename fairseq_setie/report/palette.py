"""The colours of labels. No two names share one."""

from collections.abc import Iterable, Iterator
from itertools import chain, count

from .markup import Html

_GREEN, _RED, _BLUE = "#009e73", "#d55e00", "#0072b2"
_OKABE_ITO = _BLUE, "#e69f00", _GREEN, "#cc79a7", "#56b4e9", _RED, "#c8bc1e"
"""Colours that colour-blind readers can tell apart."""
_POLARITIES = {"pos": _GREEN, "positive": _GREEN, "neg": _RED, "negative": _RED, "neu": _BLUE, "neutral": _BLUE}


class Palette:
    """A colour for each of `names`. The first get the most distinct ones, and polarities their customary ones."""

    def __init__(self, names: Iterable[str]) -> None:
        names = list(dict.fromkeys(names))
        holders = {_POLARITIES[name.casefold()]: name for name in reversed(names) if name.casefold() in _POLARITIES}
        reserved = {name: colour for colour, name in holders.items()}
        free = chain((colour for colour in _OKABE_ITO if colour not in holders), _further_colours())
        self._colours = {name: reserved.get(name) or next(free) for name in names}

    def __iter__(self) -> Iterator[str]:
        return iter(self._colours)

    def tone(self, name: str) -> str | None:
        """The CSS class that draws in the colour of `name`, if it has one."""
        return _class(self._colours[name]) if name in self._colours else None

    def style(self) -> Html:
        return Html("".join(f".setie .{_class(each)} {{ --tone: {each}; }}\n" for each in self._colours.values()))


def _further_colours() -> Iterator[str]:
    """Hues a golden angle apart, which never repeat, at three levels of lightness."""
    return (f"oklch({(55, 78, 66)[step % 3]}% 0.15 {(305 + step * 137.508) % 360:.2f})" for step in count())


def _class(colour: str) -> str:
    """Named after the colour, so that the styles of records on one page cannot disagree."""
    return "c" + "".join(filter(str.isalnum, colour))
