"""Words and sentences of untokenised text, found the same way in training and in extraction."""

import regex

from ..records import Record, Span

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
_FULL_STOP = regex.compile(r"""(?<=(?:[!?…]|(?<!\b(?:\p{Lu}|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|No|vs) ?)\.)["'”’)]?)""")
"""Matches after punctuation that ends a sentence, but not after the full stop of an initial or a title."""


def split_words(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(text)]


def words_of(record: Record) -> list[Span]:
    """The record's non-empty tokens, trimmed as spans are; or, if it has none, the words of its text."""
    if record.tokens is None:
        return split_words(record.text)
    return [trimmed_span((start, end), record.text) for start, end in record.tokens if start < end]


def trimmed_span(span: Span, text: str) -> Span:
    """`span` without white space at its edges, unless it holds nothing else."""
    covered = text[span[0] : span[1]]
    start = span[0] + covered.find(stripped := covered.strip())
    return (start, start + len(stripped)) if stripped else span


def starts_sentence(text: str, words: list[Span], index: int) -> bool:
    """Whether word `index` (1 or more) starts a sentence. A word after a line break always does."""
    (start, end), following = words[index - 1], words[index][0]
    if "\n" in text[end:following] or "\r" in text[end:following] or text[start:end] in ("。", "！", "？", "।"):
        return True
    return following > end and not text[following].islower() and bool(_FULL_STOP.match(text, end))
