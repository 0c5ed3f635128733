"""The Python interface to a trained model."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import torch

from . import storage
from .blueprint import Blueprint
from .decoding import Decoding, predict
from .errors import SetieError
from .files import is_unicode
from .modeling.interface import SetModel
from .records import Record

_CHUNK = 512
"""Records that are sorted by length together, and held in memory at once."""


class Extractor:
    """Finds the objects in texts.

    >>> Extractor.load("MODEL").extract(["The soup was cold."])
    """

    def __init__(self, model: SetModel, blueprint: Blueprint, decoding: Decoding) -> None:
        self.model, self.blueprint, self.decoding = model, blueprint, decoding

    @classmethod
    def load(cls, path: str | Path, device: str | None = None, decoding: Decoding | None = None) -> "Extractor":
        """`path` is an exported folder or a checkpoint. The default device is the GPU, if there is one."""
        stored = storage.load(Path(path))
        model = stored.model().to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        return cls(model, stored.blueprint, decoding or Decoding())

    def extract(self, texts: str | Iterable[str | Record]) -> list[Record]:
        """A record for each text, in order. The objects of a given record are replaced."""
        return list(self.stream([texts] if isinstance(texts, str) else texts))

    def stream(self, texts: Iterable[str | Record]) -> Iterator[Record]:
        """As `extract`, but lazily, in bounded memory."""
        records = (_record(text, number) for number, text in enumerate(texts, 1))
        while chunk := list(islice(records, _CHUNK)):
            yield from predict(self.model, self.blueprint, chunk, self.decoding)


def _record(text: str | Record, number: int) -> Record:
    if not isinstance(text, str | Record):
        raise TypeError(f"input {number} must be a str or a Record, not {text!r}")
    record = Record(str(number), text) if isinstance(text, str) else text
    if not is_unicode(record.text):
        raise SetieError(f"input {number} holds a lone surrogate, so it was decoded wrongly")
    return record
