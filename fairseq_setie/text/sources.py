"""Sources: the windows of a record's text, as the encoder reads them."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from ..records import Record, Span
from .tokenizer import Tokenizer, Word
from .words import starts_sentence, words_of

MAX_WINDOW = 512
"""The most subwords in a window."""
_MAX_WORD = 64
"""Longer words are read in parts, so that none can outgrow a window."""


@dataclass
class Source:
    """One window of a record's text, as the token ids that the encoder reads. A position is an index into `ids`."""

    text: str
    """The whole record's text, which offsets refer to."""
    ids: list[int]
    sentences: int
    """How many sentences it holds."""
    starts: dict[int, int] = field(default_factory=dict)
    """Each position where a span may start, with its character offset."""
    ends: dict[int, int] = field(default_factory=dict)
    """Each position where a span may end (inclusive), with its character offset (exclusive)."""
    inner: dict[int, str] = field(default_factory=dict)
    """The start positions that lie inside a word, each with its kind of cut (see `_kind_of_cut`)."""
    links: dict[int, int] = field(default_factory=dict)
    """For each word that a retrieved passage starts with, its position in the text and that in the passage."""

    @cached_property
    def start_positions(self) -> list[int]:
        return list(self.starts)

    @cached_property
    def end_positions(self) -> list[int]:
        return list(self.ends)

    @property
    def own(self) -> int:
        """The number of ids before the retrieved passages, with the prompt and the special tokens."""
        return self.end_positions[-1] + 2

    def span(self, first: int, last: int) -> Span:
        """The character span from position `first` to position `last`, inclusive."""
        return self.starts[first], self.ends[last]

    @cached_property
    def extent(self) -> Span:
        """The character span of the whole window."""
        return self.span(self.start_positions[0], self.end_positions[-1])

    def holds(self, span: Span) -> bool:
        start, end = self.extent
        return start <= span[0] and span[1] <= end

    def cover(self, span: Span) -> tuple[int, int]:
        """The first and last position of the narrowest span around `span`, which this window must hold."""
        first = bisect_right(self.start_positions, span[0], key=self.starts.__getitem__) - 1
        last = bisect_left(self.end_positions, span[1], key=self.ends.__getitem__)
        return self.start_positions[first], self.end_positions[last]


def sources_of(
    record: Record, tokenizer: Tokenizer, prompt: Sequence[int], window: int, limit: int, cuts: Container[str] | None
) -> Iterator[Source]:
    """Pack whole sentences into sources of up to `window` subwords. A sentence of over `limit` is split.

    `cuts` are the kinds of cut at which a span may start or end inside a word; None allows all. Blank text has no
    source.
    """
    text, specials = record.text, tokenizer.specials
    if not text.strip():
        return
    spans = [(at, min(at + _MAX_WORD, end)) for start, end in words_of(record) for at in range(start, end, _MAX_WORD)]
    words = [tokenizer.word(text[start:end]) for start, end in spans]
    for sentences in _windows(_sentences(text, spans, words, limit), window):
        source = Source(text, [*([] if specials.bos is None else [specials.bos]), *prompt], len(sentences))
        for index in chain(*sentences):
            (start, end), word, position = spans[index], words[index], len(source.ids)
            source.starts[position] = start
            for subword, character in word.cuts:
                kind = _kind_of_cut(text, start + character)
                if cuts is None or kind in cuts:
                    source.ends[position + subword - 1] = source.starts[position + subword] = start + character
                    source.inner[position + subword] = kind
            source.ids += word.ids
            source.ends[len(source.ids) - 1] = end
        source.ids.append(specials.eos)
        yield source


def _kind_of_cut(text: str, at: int) -> str:
    """The Unicode classes of the characters around `at`: "LP" in Berlin|-based, "NL" in 10|mg, "LL" in Krak|ów."""
    return unicodedata.category(text[at - 1])[0] + unicodedata.category(text[at])[0]


def _sentences(text: str, spans: list[Span], words: list[Word], limit: int) -> Iterator[tuple[range, int]]:
    """The words of each sentence, and how many subwords they have."""
    first = size = 0
    for index, word in enumerate(words):
        if index and (size + len(word.ids) > limit or starts_sentence(text, spans, index)):
            yield range(first, index), size
            first, size = index, 0
        size += len(word.ids)
    if words:
        yield range(first, len(words)), size


def _windows(sentences: Iterable[tuple[range, int]], window: int) -> Iterator[list[range]]:
    held: list[range] = []
    total = 0
    for sentence, size in sentences:
        if held and total + size > window:
            yield held
            held, total = [], 0
        held.append(sentence)
        total += size
    if held:
        yield held
