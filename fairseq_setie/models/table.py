"""The kinds of model. A new one is a module, and one line in this table."""

import importlib
from typing import Any

from ..targets import Target
from .kind import ModelKind
from .seq2seq.kind import Seq2SeqKind
from .spans.kind import SpansKind
from .tagger.kind import TaggerKind

MODEL_KINDS: list[ModelKind] = [
    SpansKind(),
    Seq2SeqKind(),
    TaggerKind(),
]


def all_targets() -> dict[str, type[Target]]:
    """The target formats of all kinds, by their names for --target."""
    return {name: target for kind in MODEL_KINDS for name, target in kind.targets.items()}


def kind_for(target: str) -> ModelKind:
    """The kind of model that learns this target format."""
    return next(kind for kind in MODEL_KINDS if target in kind.targets)


def stock_kind(options: dict[str, Any]) -> ModelKind:
    """That of a stock fairseq architecture. It needs fairseq, so the plugin defines it and it is found by name."""
    return importlib.import_module("fairseq_setie.plugin.stock").StockKind(options)
