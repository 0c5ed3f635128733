"""Cutting a record into the sources that a model reads."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from ..records import Record
from .passages import append_context
from .sources import Source, sources_of
from .tokenizer import Tokenizer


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
    context: int
    """Retrieved passages fill a source up to this size. With 0, none are added."""
    links: bool
    """Whether the words that match a passage's title are linked to that passage."""

    def sources(self, record: Record) -> Iterator[Source]:
        """The windows of `record`, in order. Blank text has none."""
        # Pre-tokenised text comes in the units that its authors chose, and is split only if it is too long.
        size = 1 if self.by_sentence and record.tokens is None else self.size
        for source in sources_of(record, self.tokenizer, self.prompt, size, self.limit, self.cuts):
            if self.context:
                append_context(source, record, self.tokenizer, self.context, self.links)
            yield source
