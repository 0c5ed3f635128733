"""The sentence splitter of training, extraction and retrieval.

`sentencex` finds the boundaries within prose, and this module decides what a line end means. In doubt there is no
boundary: a wrong one cuts objects in two, while a missed one costs little.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import regex
import sentencex

from ..records import Span

_BULLET = regex.compile(r"\s*(?:[-*+•‣◦▪–—]|\(?(?:\d{1,2}|[a-z])\)|\d{1,2}\.)\s+(?=\S)")
_FINAL = regex.compile(r"""(?r)[\p{Sentence_Terminal}…]\s?["'”’)]?\s*""")
_TERMINAL = regex.compile(r"\p{Sentence_Terminal}(?!\S)")
_ENCLOSING = regex.compile(r"[\p{Quotation_Mark}\p{Ps}\p{Pe}`]")
_OPENING = regex.compile(rf"(?<!\S){_ENCLOSING.pattern}+")
_LONGEST_ENCLOSED = 300
"""In characters. Beyond it, a quotation or a bracket holds no sentences together."""
_WIDTHS = range(30, 101)
"""The columns at which people and programs wrap text."""
_DAYS = frozenset(("mon", "tue", "tues", "wed", "thu", "thur", "thurs", "fri", "sat", "sun"))
"""Abbreviations that `sentencex` lacks."""
_ALSO_WORDS = frozenset(
    "a al arc ark art cal con del exec fed fig hon i ill mar may me med min miss mo no ok op ore pa ref reg rep reps "  # noqa: SIM905
    "rev sat sun wed yuk".split()
)
"""The abbreviations that in lower case are as likely to be words."""
_LAST_WORD = regex.compile(r"(?r)\b([ap]\.m|\p{L}{3,5})\.\s+", regex.IGNORECASE)


def split_sentences(text: str) -> list[Span]:
    """The span of each sentence, with the white space after it. Blank text has none."""
    starts = [start + at for start, end in _runs(text) for at in _starts_in_prose(text[start:end])]
    return list(pairwise([*starts, len(text)]))


def is_wrapped(lines: Sequence[str]) -> bool:
    """Whether the lines of a paragraph are nearly all full, as they are in hard-wrapped prose."""
    widths = [len(line.rstrip()) for line in lines]
    if (widest := max(widths)) not in _WIDTHS:
        return False
    full = sum(width + len(after.split()[0]) >= 0.85 * widest for width, after in zip(widths, lines[1:], strict=False))
    return full >= max(1, 0.75 * (len(lines) - 1))


def ends_sentence(line: str) -> bool:
    """Whether `line` ends with a sentence's punctuation."""
    return bool(_FINAL.match(line))


@lru_cache(maxsize=2**12)
def is_abbreviation(word: str) -> bool:
    """Whether a full stop after `word` is plainly its own, as after "Dr" and "inc" but not after "no"."""
    if not word.isalpha() or word in _ALSO_WORDS:
        return False
    return word.lower() in _DAYS or len(sentencex.segment("en", f"see {word}. Smith")) == 1


def _runs(text: str) -> Iterator[Span]:
    """The stretches of text within which a line end is only white space."""
    for start, lines in _paragraphs(text):
        edges = list(accumulate(map(len, lines), initial=start))
        yield from pairwise([*(edges[index] for index in _first_lines(lines)), edges[-1]])


def _paragraphs(text: str) -> Iterator[tuple[int, list[str]]]:
    """The offset and the lines of each paragraph. Blank lines separate them."""
    offset, start, lines = 0, 0, list[str]()
    for line in [*text.splitlines(keepends=True), ""]:
        offset += len(line)
        if line.strip():
            lines.append(line)
            continue
        if lines:
            yield start, lines
        start, lines = offset, []


def _first_lines(lines: Sequence[str]) -> Sequence[int]:
    """The indices of the lines of a paragraph that do not continue the line before."""
    if len(bullets := [index for index, line in enumerate(lines) if _BULLET.match(line)]) > 1:
        return sorted({0, *bullets})
    ends = [*map(ends_sentence, lines)]
    is_prose = is_wrapped(lines) or (ends[-1] and 2 * sum(ends) <= len(lines))
    if is_prose:
        return [0]
    has_sentences = lines[0].lstrip()[0].isupper() and any(map(_TERMINAL.search, lines))
    runs_on = [
        has_sentences and not end and after.lstrip()[0].islower() for end, after in zip(ends, lines[1:], strict=False)
    ]
    return [0, *(index for index, continues in enumerate(runs_on, 1) if not continues)]


def _starts_in_prose(text: str) -> list[int]:
    first = bullet.end() if (bullet := _BULLET.match(text)) else 0
    prose = regex.sub(r"[^\S ]", " ", text[first:])
    ends = list(accumulate(_lengths(prose), initial=first))[1:-1]
    # An ASCII mark with no space after it is more likely inside a name or an address.
    starts = [at for at in ends if text[at - 1].isspace() or not text[at - 1].isascii()]
    starts = [at for at in starts if not _follows_time(text, at)]
    if any(text[at].isupper() for at in starts):  # this writer starts sentences with a capital
        starts = [at for at in starts if not text[at].islower()]
    return [0, *starts]


def _lengths(prose: str) -> Iterator[int]:
    """Of each sentence. `sentencex` never cuts between two quotes or brackets, even if one is an inch or a smiley."""
    for piece in sentencex.segment("en", prose):
        if len(piece) <= _LONGEST_ENCLOSED:
            yield len(piece)
        else:  # a mark that starts a word becomes a letter, so that it stays with the sentence that it opens
            unmarked = _ENCLOSING.sub(" ", _OPENING.sub(lambda marks: "X" * len(marks[0]), piece))
            yield from map(len, sentencex.segment("en", unmarked))


def _follows_time(text: str, at: int) -> bool:
    """Whether `at` comes after "p.m." or a day such as "Sat.", which are seldom the end of a sentence."""
    last = _LAST_WORD.match(text, endpos=at)
    return last is not None and ("." in last[1] or (last[1].lower() in _DAYS and is_abbreviation(last[1])))
