"""Context for a sentence, from a corpus: BM25 and titles find documents, and a model re-ranks their passages."""

from .retriever import Retriever
from .settings import Retrieval

__all__ = ["Retrieval", "Retriever"]
