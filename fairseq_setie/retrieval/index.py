"""What retrieval asks of an index, and the choice between the back ends: a folder, or an OpenSearch URL."""

import re
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

from ..errors import needing_packages
from .corpora import Document

FORMAT_VERSION = 1
"""The version of the stored index format. It must change whenever `terms` would split a text differently."""
NAMESAKES = 20
"""The most documents that are returned for one title key."""

_EXTRA = "opensearchpy", "tantivy"


class Hit(NamedTuple):
    document: Document
    score: float


class Index(Protocol):
    """Each method answers a batch, in order, and may be called from several threads.

    A document is indexed by the stems of `terms(title) + terms(text)`, and by `title_key(title)`. Ids may repeat.
    """

    @property
    def identity(self) -> str:
        """A string that differs between indexes that hold different documents."""

    def __len__(self) -> int:
        """The number of documents."""

    def search(self, texts: Sequence[str], count: int, spelling: bool) -> list[list[Hit]]:
        """The `count` best documents for each text, by BM25 on its `query_terms`, with ties in the corpus's order.

        With `spelling`, a term that is in no document and `may_be_misspelt` is replaced by terms one edit away.
        """

    def titled(self, keys: Sequence[str], spelling: bool) -> list[list[Document]]:
        """The first `NAMESAKES` documents, in the corpus's order, that have each title key. Most keys find none.

        With `spelling`, also those whose key is one insertion, deletion, substitution or swap away.
        """

    def frequencies(self, terms: Sequence[str]) -> list[int]:
        """How many documents hold the stem of each term."""


def open_index(location: str | Path) -> Index:
    with needing_extra():
        if is_url(location):
            from .opensearch import OpenSearchIndex

            return OpenSearchIndex(str(location))
        from .local import LocalIndex

        return LocalIndex(Path(location))


def build_index(
    documents: Iterable[Document], location: str | Path, overwrite: bool = False, inputs: Iterable[Path] = ()
) -> int:
    """Index `documents` at `location`, and return their number. An old index stays usable until the new is done.

    `inputs` are the files that the documents come from, which are never replaced.
    """
    with needing_extra():
        if is_url(location):
            from . import opensearch

            return opensearch.build(documents, str(location), overwrite)
        from . import local

        return local.build(documents, Path(location), overwrite, inputs)


def is_url(location: str | Path) -> bool:
    return str(location).lower().startswith(("http://", "https://"))


def shown(location: str | Path) -> str:
    """A location as it may be printed or stored: without a URL's user name and password."""
    return re.sub(r"(?s)://.*@", "://", str(location), count=1)


def needing_extra() -> AbstractContextManager[None]:
    """Turn a missing package of the `retrieval` extra into a `SetieError` that says how to install it."""
    return needing_packages(_EXTRA, "retrieval needs {}; in a clone, run pip install '.[retrieval]'")
