"""Building HTML. Every string is escaped unless it is already `Html`, so text cannot become markup."""

import html
import re
from functools import cache
from importlib.resources import files


class Html(str):
    """A string that is markup."""


def escape(text: str) -> Html:
    if isinstance(text, Html):
        return text
    # A parser would turn a carriage return into a line feed, and drop a null.
    return Html(html.escape(text).replace("\r", "&#13;").replace("\0", "\ufffd"))


def join(*parts: str) -> Html:
    return Html("".join(map(escape, parts)))


def breakable(name: str) -> Html:
    """A name such as DISPLAY#DESIGN_FEATURES, which may wrap after its separators."""
    return Html("<wbr/>".join(map(escape, re.split(r"(?<=[#_./])(?=\w)", name))))


def opening(element: str, /, **attributes: object) -> Html:
    """A start tag. `class_` gives `class`, `data_id` gives `data-id`, and None leaves an attribute out."""
    pairs = [
        f' {name.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for name, value in attributes.items()
        if value is not None
    ]
    return Html(f"<{element}{''.join(pairs)}>")


def tag(element: str, /, *children: str, **attributes: object) -> Html:
    return Html(f"{opening(element, **attributes)}{join(*children)}</{element}>")


@cache
def asset(name: str) -> Html:
    return Html(files(__package__).joinpath(name).read_text(encoding="utf-8"))
