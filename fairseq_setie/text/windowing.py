"""Cutting a record into the sources that a model reads."""

import unicodedata
from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..records import Record, Span
from .case import is_shouted, lowered
from .passages import append_context
from .sentences import is_abbreviation, split_sentences
from .sources import Source
from .tokenizer import Tokenizer, Word
from .windows import Window, windows
from .words import is_unspaced, words_of

_MAX_WORD = 64
"""Longer words are read in parts, so that none can outgrow a window."""


@dataclass(frozen=True)
class Windowing:
    """The settings by which a record is cut into sources. Sizes are in subwords."""

    tokenizer: Tokenizer
    prompt: Sequence[int]
    """The ids that go before the text of every source."""
    size: int
    """Whole sentences share a window up to this size."""
    limit: int
    """A sentence that is longer than this is split between words."""
    by_sentence: bool
    """Whether each sentence of raw text is a window of its own."""
    cuts: Container[str] | None
    """The kinds of place at which a span may cut a word. None allows any."""
    folds_case: bool
    """Whether a sentence in capitals or title case is read in lower case."""
    context: int
    """Retrieved passages fill a source up to this size. With 0, none are added."""
    links: bool
    """Whether the words that match a passage's title are linked to that passage."""

    def sources(self, record: Record) -> Iterator[Source]:
        """The windows of `record`, in order. Blank text has none."""
        if not (sentences := split_sentences(text := record.text)):
            return
        spans = _word_spans(record, {start for start, _ in sentences})
        firsts = sorted({0, *(bisect_left(spans, (start, start)) for start, _ in sentences)} - {len(spans)})
        words = [
            word for first, after in pairwise([*firsts, len(spans)]) for word in self._read(text, spans[first:after])
        ]
        # Pre-tokenised text comes in the units that its authors chose, and is split only if it is too long.
        size = 1 if self.by_sentence and record.tokens is None else self.size
        for window in windows([len(word.ids) for word in words], firsts, size, self.limit):
            source = self._source(text, spans, words, window)
            if self.context:
                append_context(source, record, self.tokenizer, self.context, self.links)
            yield source

    def _read(self, text: str, sentence: Sequence[Span]) -> Iterator[Word]:
        """The subwords of each word of a sentence."""
        words = (text[start:end] for start, end in sentence)
        is_folded = self.folds_case and is_shouted(text[sentence[0][0] : sentence[-1][1]])
        return map(self.tokenizer.word, map(lowered, words) if is_folded else words)

    def _source(self, text: str, spans: Sequence[Span], words: Sequence[Word], window: Window) -> Source:
        specials, core = self.tokenizer.specials, (spans[window.core[0]][0], spans[window.core[-1]][1])
        source = Source(text, [*([] if specials.bos is None else [specials.bos]), *self.prompt], window.sentences, core)
        for index in window.words:
            (start, end), word, position = spans[index], words[index], len(source.ids)
            source.starts[position] = start
            for subword, character in word.cuts:
                kind = _kind_of_cut(text, at := start + character)
                if self.cuts is None or kind in self.cuts or is_unspaced(text[at]):
                    source.ends[position + subword - 1] = source.starts[position + subword] = at
                    source.inner[position + subword] = kind
            source.ids += word.ids
            source.ends[len(source.ids) - 1] = end
        source.ids.append(specials.eos)
        return source


def _word_spans(record: Record, sentence_starts: Container[int]) -> list[Span]:
    """The words as a model reads them. In raw text as in corpora, an abbreviation keeps its full stop."""
    text, spans, words = record.text, list[Span](), words_of(record)
    for index, (start, end) in enumerate(words):
        is_stop = text[start:end] == "." and record.tokens is None and 0 < index < len(words) - 1
        is_inner = is_stop and spans[-1][1] == start and words[index + 1][0] not in sentence_starts
        if is_inner and _owns_stop(text[slice(*spans[-1])], text[end : end + 1]):
            spans[-1] = spans[-1][0], end
        else:
            spans += ((at, min(at + _MAX_WORD, end)) for at in range(start, end, _MAX_WORD))
    return spans


def _owns_stop(word: str, following: str) -> bool:
    """Whether a full stop between `word` and the `following` character is that word's. No sentence ends in ".,"."""
    return is_abbreviation(word) or (word.isalpha() and following in ",;:")


def _kind_of_cut(text: str, at: int) -> str:
    """The Unicode classes of the characters around `at`: "LP" in Berlin|-based, "NL" in 10|mg, "LL" in Krak|ów."""
    return unicodedata.category(text[at - 1])[0] + unicodedata.category(text[at])[0]
