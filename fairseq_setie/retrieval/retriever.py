"""From records to records with context: titles, BM25, passages and re-ranking, a chunk at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..records import Record
from .index import Hit, is_url, open_index
from .passages import Passage, definition_of, leading, lexically_best, passages_of, sampled
from .settings import Retrieval
from .titles import title_matches

if TYPE_CHECKING:
    from .rerankers import Reranker

CHUNK = 256
"""How many records are processed together: enough for the re-ranker to batch passages of similar length."""


class Retriever:
    """Finds passages of a corpus for each record, and stores them as its `context`. Threads may share one.

    It needs the `retrieval` extra, and an index that `setie index` built.

    Args:
        location: The index: a folder, or an OpenSearch URL.
        settings: How to search and re-rank. The default re-ranker is downloaded from the Hugging Face hub.
        device: The re-ranker's torch device. The default is the GPU, if there is one.

    Raises:
        SetieError: The index or the re-ranker is missing or cannot be used, or the extra is not installed.

    Example:
        >>> from fairseq_setie import Record
        >>> from fairseq_setie.retrieval import Retrieval, Retriever
        >>> retriever = Retriever("INDEX", Retrieval(passages=1, reranker=None))  # a folder from `setie index`
        >>> (record,) = retriever.retrieve([Record("1", "he grew up in the azores")])
        >>> [passage["text"] for passage in record.context]
        ['Azores: A group of islands in the Atlantic.']
    """

    def __init__(self, location: str | Path, settings: Retrieval = Retrieval(), device: str | None = None) -> None:  # noqa: B008
        self.index, self.settings = open_index(location), settings
        self._arguments = location if is_url(location) else Path(location).absolute(), settings, device
        self._reranker: Reranker | None = None
        if settings.reranker not in (None, "none"):
            from . import rerankers

            self._reranker = rerankers.load(str(settings.reranker), device)

    def __reduce__(self) -> tuple[object, ...]:
        """An open index cannot be pickled, so it is opened again."""
        return type(self), self._arguments

    def retrieve(self, records: Iterable[Record]) -> Iterator[Record]:
        """Retrieve context lazily, for 256 records at a time.

        Args:
            records: The records. The whole text of each is its query.

        Yields:
            Each record in order, with its `context` replaced by the best passages, best first. A passage is a dict of
            "doc_id", "text" and "score". The context is empty if nothing was found.

        Raises:
            SetieError: An OpenSearch server cannot be reached, or refuses the search.
        """
        remaining = iter(records)
        while chunk := list(islice(remaining, CHUNK)):
            for record, context in zip(chunk, self._contexts([record.text for record in chunk]), strict=True):
                yield replace(record, context=tuple(passage.to_dict() for passage in context))

    def _contexts(self, sentences: list[str]) -> list[list[Passage]]:
        settings = self.settings
        contexts = self._definitions(sentences) if settings.titles else [[] for _ in sentences]
        unfilled = [pair for pair in zip(sentences, contexts, strict=True) if len(pair[1]) < settings.passages]
        queries = [sentence for sentence, _ in unfilled]
        found = self.index.search(queries, settings.documents, settings.spelling)
        candidates = [self._candidates(*pair, hits) for pair, hits in zip(unfilled, found, strict=True)]
        for (_, context), ranked in zip(unfilled, self._reranked(queries, candidates), strict=True):
            context += ranked[: settings.passages - len(context)]
        return contexts

    def _definitions(self, sentences: list[str]) -> list[list[Passage]]:
        settings = self.settings
        return [
            list(islice(_distinct(definition_of(hit, settings.passage_words) for hit in hits), settings.passages))
            for hits in title_matches(self.index, sentences, settings.spelling)
        ]

    def _candidates(self, sentence: str, definitions: list[Passage], hits: list[Hit]) -> list[Passage]:
        settings = self.settings
        defined = {passage.document.text or passage.document.title for passage in definitions}
        passages = [
            passage
            for hit in hits
            for passage in passages_of(hit, settings.passage_words)
            if passage.position or (hit.document.text or hit.document.title) not in defined
        ]
        passages = list(_distinct(definitions + passages))[len(definitions) :]
        if self._reranker is None:
            return leading(passages, settings.passages - len(definitions))
        count = max(settings.candidates, settings.passages)
        if settings.preselect == "sample":
            return sampled(sentence, passages, count, settings.sample_seed)
        return lexically_best(sentence, passages, count)

    def _reranked(self, sentences: Sequence[str], candidates: list[list[Passage]]) -> list[list[Passage]]:
        if self._reranker is None:
            return candidates
        groups = zip(sentences, candidates, strict=True)
        scores = iter(self._reranker.score([(sentence, item.text) for sentence, group in groups for item in group]))
        scored = [[passage._replace(score=next(scores)) for passage in group] for group in candidates]
        return [sorted(group, key=lambda passage: -passage.score) for group in scored]


def _distinct(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Drop the passages whose text was already seen, since a corpus may hold one text under several titles."""
    seen: set[str] = set()
    for passage in passages:
        if seen.isdisjoint(texts := (passage.body, passage.text)):
            seen.update(texts)
            yield passage
