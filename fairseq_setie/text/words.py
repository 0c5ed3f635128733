"""The words of untokenised text, found the same way in training and in extraction."""

import regex

from ..records import Record, Span

UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{Nl}]]"
"""A letter of a script that puts no spaces between words, as a set for `regex.V1`."""
_UNSPACED = regex.compile(UNSPACED, regex.V1)
# Tokenizers read Han and kana well one by one, but Thai and its kin only in runs. Spans may cut those anywhere.
_LETTER = r"[[\p{L}\p{N}\p{M}\u200c\u200d]--[\p{Han}\p{Hiragana}\p{Katakana}]]"
_CLITIC = rf"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))(?!{_LETTER})"
_PLAIN = rf"(?:(?!{_CLITIC}){_LETTER})+"
_WORD = regex.compile(
    rf"""
      {_CLITIC}                                                      # was|n't, it|'s, as in the treebanks
    | (?:\p{{LC}}\.){{2,}}                                          # U.S., p.m.
    | {_PLAIN}(?:(?:-|(?!{_CLITIC})['’]|(?<=\d)[.,:](?=\d)){_PLAIN})*  # high-end, O'Brien, 3.50
    | \.{{2,}} | -{{2,}}
    | (?=\S)\X                                                      # a mark, an emoji, a Han character
    """,
    regex.VERBOSE | regex.V1,
)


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


def is_unspaced(character: str) -> bool:
    return bool(_UNSPACED.match(character))
