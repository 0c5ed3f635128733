"""CoNLL-U, which `conll` reads too: ten columns, of which the last, MISC, may hold a tag as in `name=B-PER`."""

import re
from collections.abc import Iterable, Sequence

from .bio import OUTSIDE, UNLABELLED
from .faults import FaultCounter

_LINE = re.compile(r"(?P<before>\d+(?P<no_word>[-.]\d+)?\t(?:[^\t]*\t){8})(?P<misc>[^\t]*)")
"""A range such as 3-4 repeats the words that follow it, and an empty node such as 3.1 is not in the text."""
_KEYS = "name", "ne", "ner"
_FIRST_TAG = re.compile(r"[BSU]-.+")


def is_conllu(lines: Iterable[str]) -> bool:
    """Whether most of `lines`, apart from comments, have a word's number and nine more columns."""
    fitting = [_LINE.fullmatch(line) is not None for line in lines if not line.startswith("#")]
    return 2 * sum(fitting) > len(fitting)


def with_plain_tags(block: Sequence[tuple[str, str]], unread: FaultCounter) -> list[tuple[str, str]]:
    """A sentence's comments and words, each after its place, with only the tag left in MISC."""
    lines = []
    for place, line in block:
        if not (parts := _LINE.fullmatch(line)):
            lines.append((place, line))
        elif not parts["no_word"]:
            lines.append((place, parts["before"] + _tag(parts["misc"], place, unread)))
    return lines


def _tag(misc: str, place: str, unread: FaultCounter) -> str:
    if "=" not in misc:
        return OUTSIDE if misc == UNLABELLED else misc
    pairs = [attribute.partition("=")[::2] for attribute in misc.split("|")]
    if tags := [value for key, value in pairs if key.casefold() in _KEYS]:
        return tags[0]
    unread.add(place, any(key == "Entity" or _FIRST_TAG.fullmatch(value) for key, value in pairs))
    return OUTSIDE
