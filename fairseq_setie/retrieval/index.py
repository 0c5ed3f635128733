"""What retrieval asks of an index, and the choice between the back ends: a folder, or an OpenSearch URL."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from ..errors import SetieError
from .corpora import Document

FORMAT_VERSION = 1
"""Of what a back end stores. It changes whenever `terms` would split a text differently."""
NAMESAKES = 20
"""The most documents that one title key finds."""

_EXTRA = "opensearchpy", "sentencex", "tantivy"


class Hit(NamedTuple):
    document: Document
    score: float


class Index(Protocol):
    """Each method answers a batch, in order, and may be called from several threads.

    A document is indexed by the stems of `terms(title) + terms(text)`, and by `title_key(title)`. Ids may repeat.
    """

    @property
    def identity(self) -> str:
        """Differs between indexes that hold different documents."""

    def __len__(self) -> int:
        """The number of documents."""

    def search(self, texts: Sequence[str], count: int, spelling: bool) -> list[list[Hit]]:
        """The best documents by BM25 for `query_terms(text)`, with ties in the corpus's order.

        With `spelling`, a term that no document holds, and that `may_be_misspelt`, stands for those an edit away.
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
    """Returns the number of documents. An index that is there already stays whole until the new one is.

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


@contextmanager
def needing_extra() -> Iterator[None]:
    """Report a missing package of the extra `retrieval`."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA:
            raise
        raise SetieError(f"retrieval needs {error.name}; in a clone, run pip install '.[retrieval]'") from None
