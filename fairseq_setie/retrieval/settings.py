"""How context is retrieved. A model stores these settings, so that extraction retrieves as training did."""

from dataclasses import dataclass

from ..errors import SetieError

CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
PRESELECTIONS = "lexical", "sample"


@dataclass(frozen=True)
class Retrieval:
    """The settings of a `Retriever`.

    BM25 finds documents, which are cut into passages. Some of those are preselected and re-ranked, and the best become
    the context.

    Attributes:
        documents: How many documents BM25 finds.
        passages: The most passages in a record's context.
        candidates: How many passages are re-ranked. If `passages` is larger, that many are.
        preselect: How the candidates are chosen: "lexical", by the words that they share with the text, or "sample", at
            random as in the paper.
        sample_seed: The seed for "sample".
        passage_words: The most words in a passage, unless a single sentence is longer.
        reranker: A cross-encoder or a monoT5, by hub name or folder. With None or "none", each document's first passage
            is preferred, in BM25 order.
        titles: Whether to put first the opening sentences of documents whose title occurs in the text.
        spelling: Whether terms and titles match in spite of one typo.

    Raises:
        SetieError: A count is not a whole number from 1 up, or `preselect` is unknown.
    """

    documents: int = 5
    passages: int = 2
    candidates: int = 5
    preselect: str = "lexical"
    sample_seed: int = 1
    passage_words: int = 40
    reranker: str | None = CROSS_ENCODER
    titles: bool = False
    spelling: bool = False

    def __post_init__(self) -> None:
        for name in "documents", "passages", "candidates", "passage_words":
            if type(value := getattr(self, name)) is not int or value < 1:
                raise SetieError(f"{name} must be a whole number from 1 up, not {value!r}")
        if self.preselect not in PRESELECTIONS:
            raise SetieError(f"preselect must be {' or '.join(PRESELECTIONS)}, not {self.preselect!r}")
