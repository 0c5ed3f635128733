"""The options of retrieval, which preparing, training, `setie retrieve` and `setie extract` share."""

from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from ..retrieval.settings import PRESELECTIONS, Retrieval
from .option import Option, Options
from .values import positive, seed

_option = partial(Option, group="retrieval")


def _number(meaning: str, default: int) -> Option:
    return _option(f"{meaning} (default: {default})", positive, "N")


@dataclass(kw_only=True)
class RetrievalOptions(Options):
    """One for each field of `Retrieval`. Those that are not given are None, so that a model's own can stand."""

    documents: Annotated[int | None, _number("documents that BM25 finds for a record", Retrieval.documents)] = None
    passages: Annotated[int | None, _number("passages that are kept as its context", Retrieval.passages)] = None
    candidates: Annotated[int | None, _number("passages that are re-ranked", Retrieval.candidates)] = None
    passage_words: Annotated[int | None, _number("words in a passage", Retrieval.passage_words)] = None
    preselect: Annotated[
        str | None,
        _option(f"how the candidates are chosen (default: {Retrieval.preselect})", choices=lambda: PRESELECTIONS),
    ] = None
    sample_seed: Annotated[
        int | None, _option(f"the seed for sampling candidates (default: {Retrieval.sample_seed})", seed, "N")
    ] = None
    reranker: Annotated[
        str | Path | None,
        _option(f"a cross-encoder, a monoT5 or `none` (default: {Retrieval.reranker})", metavar="NAME|none"),
    ] = None
    titles: Annotated[bool | None, _option("put first the documents whose title is in the text", bool)] = None
    spelling: Annotated[bool | None, _option("match terms and titles in spite of a typo", bool)] = None

    def applied_to(self, base: Retrieval) -> Retrieval:
        """`base`, with the options that were given."""
        given = {field.name: value for field in fields(base) if (value := getattr(self, field.name)) is not None}
        if given.get("reranker", "").lower() == "none":
            given["reranker"] = None
        return replace(base, **given)
