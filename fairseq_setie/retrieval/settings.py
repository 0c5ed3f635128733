"""How context is retrieved. A model stores these settings, so that extraction retrieves as training did."""

from dataclasses import dataclass

from ..errors import SetieError

CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
PRESELECTIONS = "lexical", "sample"


@dataclass(frozen=True)
class Retrieval:
    documents: int = 5
    """How many documents BM25 finds."""
    passages: int = 2
    """The most entries that a context holds."""
    candidates: int = 5
    """How many passages are re-ranked, if that is no fewer than `passages`."""
    preselect: str = "lexical"
    """How they are chosen: by the words that they share with the sentence, or as a `sample`, as in the paper."""
    sample_seed: int = 1
    passage_words: int = 40
    reranker: str | None = CROSS_ENCODER
    """A cross-encoder or a monoT5. Without one, passages stay in their documents' BM25 order."""
    titles: bool = False
    """Whether documents whose title occurs in the sentence come first."""
    spelling: bool = False
    """Whether terms and titles match in spite of a typo."""

    def __post_init__(self) -> None:
        for name in "documents", "passages", "candidates", "passage_words":
            if type(value := getattr(self, name)) is not int or value < 1:
                raise SetieError(f"{name} must be a whole number from 1 up, not {value!r}")
        if self.preselect not in PRESELECTIONS:
            raise SetieError(f"preselect must be {' or '.join(PRESELECTIONS)}, not {self.preselect!r}")
