"""Generative information extraction with set learning, as a fairseq plugin."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from .errors import SetieError
from .records import Argument, Object, Record
from .version import __version__ as __version__

if TYPE_CHECKING:
    from .extractor import Extractor
    from .formats.dataframe import to_dataframe
    from .set_learning.losses import set_loss
    from .set_learning.orderings import nearest_orderings
    from .training.api import prepare, train

__all__ = [
    "Argument",
    "Extractor",
    "Object",
    "Record",
    "SetieError",
    "nearest_orderings",
    "prepare",
    "set_loss",
    "to_dataframe",
    "train",
]

# Loaded on first use, so that commands which need no model start without torch.
_MODULES = {
    "Extractor": ".extractor",
    "nearest_orderings": ".set_learning.orderings",
    "prepare": ".training.api",
    "set_loss": ".set_learning.losses",
    "to_dataframe": ".formats.dataframe",
    "train": ".training.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def _record_html(record: Record) -> str:
    from .report import record_html

    return record_html(record)


# Notebooks draw a record as the report does. That is set here, since the report is built on records.
Record._repr_html_ = _record_html  # type: ignore[attr-defined]

if "fairseq" in sys.modules:  # imported by `--user-dir fairseq_setie`
    importlib.import_module(".plugin", __name__)
