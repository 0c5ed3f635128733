"""Words and sentences of untokenised text, found the same way in training and in extraction."""

import regex

from .records import Record, Span

_LETTER = r"[[\p{L}\p{N}\p{M}\u200c\u200d]--[\p{Han}\p{Hiragana}\p{Katakana}]]"
_CLITIC = rf"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))(?!{_LETTER})"
_PLAIN = rf"(?:(?!{_CLITIC}){_LETTER})+"
_WORD = regex.compile(
    rf"""
      {_CLITIC}                                                      # was|n't, it|'s, as in the treebanks
    | (?:\p{{Lu}}\.){{2,}}                                          # U.S.
    | {_PLAIN}(?:(?:-|(?!{_CLITIC})['’]|(?<=\d)[.,:](?=\d)){_PLAIN})*  # high-end, O'Brien, 3.50
    | \.{{2,}} | -{{2,}}
    | (?=\S)\X                                                      # a mark, an emoji, a Han character
    """,
    regex.VERBOSE | regex.V1,
)


def split_words(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(text)]


def words_of(record: Record) -> list[Span]:
    if record.tokens is None:
        return split_words(record.text)
    return [(start, end) for start, end in record.tokens if start < end]


def ends_sentence(text: str, word: Span, following: Span) -> bool:
    gap, mark = text[word[1] : following[0]], text[word[0] : word[1]]
    if "\n" in gap or "\r" in gap or mark in ("。", "！", "？", "।"):
        return True
    return mark in (".", "!", "?") and bool(gap) and not text[following[0]].islower()
