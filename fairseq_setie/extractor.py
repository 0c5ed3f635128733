"""The Python interface to a trained model."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from torch import nn

from . import storage
from .compute.kernels import chosen_device
from .compute.precision import freeze
from .decoding import Decoding
from .errors import SetieError, located
from .io.files import is_unicode
from .models.config import ModelConfig
from .records import Record, check_size
from .retrieval import Retriever
from .retrieval.context import with_context

_CHUNK_RECORDS, _CHUNK_CHARACTERS = 512, 200_000
"""How much is sorted by length together, and so held in memory at once."""


class Extractor:
    """Finds the objects in texts. One extractor can serve several threads.

    >>> Extractor.load("MODEL").extract(["The soup was cold."])
    """

    def __init__(
        self,
        model: nn.Module,
        config: ModelConfig,
        decoding: Decoding,
        index: str | Path | Retriever | None = None,
        device: str | None = None,
    ) -> None:
        if index is not None and not config.context:
            raise SetieError("this model was trained without context, so it has no use for an index")
        config.kind.check(decoding)
        self.model, self.config, self.decoding = model, config, decoding
        self.retriever = Retriever(index, config.retrieval, device) if isinstance(index, str | Path) else index

    @classmethod
    def load(
        cls,
        model: str | Path,
        device: str | None = None,
        *,
        beam: int = Decoding.beam,
        threshold: float | None = None,
        best_sequence: bool = False,
        constrained: bool = True,
        precision: str = "fp32",
        index: str | Path | Retriever | None = None,
    ) -> "Extractor":
        """`model` is an exported folder, a checkpoint, or a name on the Hugging Face hub.

        The default device is the GPU, if there is one. A model that reads context retrieves it from `index` as
        it did in training, or as a given `Retriever` does. A `precision` of "bf16" or "int8" is faster, and changes
        a few results. `Decoding` describes the other settings, of which a tagger takes only `threshold`.

        Raises `SetieError` if the model is missing or damaged, or a setting does not suit it or this machine.
        """
        decoding = Decoding(beam, threshold=threshold, best_sequence=best_sequence, constrained=constrained)
        device = chosen_device(device)
        stored = storage.load(storage.find(model))
        loaded = stored.model().to(device)
        freeze(loaded, precision)
        return cls(loaded, stored.config, decoding, index, device)

    def extract(self, texts: str | Record | Iterable[str | Record]) -> list[Record]:
        """A record for each text, in order. The objects of a given record are replaced."""
        return list(self.stream(texts))

    def stream(self, texts: str | Record | Iterable[str | Record]) -> Iterator[Record]:
        """As `extract`, but lazily, in bounded memory."""
        chunk: list[Record] = []
        characters = 0
        for number, text in enumerate([texts] if isinstance(texts, str | Record | Mapping | bytes) else texts, 1):
            chunk.append(_record(text, number))
            characters += len(chunk[-1].text)
            if len(chunk) == _CHUNK_RECORDS or characters >= _CHUNK_CHARACTERS:
                yield from self._predict(chunk)
                chunk, characters = [], 0
        yield from self._predict(chunk)

    def _predict(self, records: list[Record]) -> list[Record]:
        if self.retriever:
            records = with_context(records, self.config.windowing, self.retriever)
        return self.config.kind.predict(self.model, self.config, records, self.decoding)


def _record(text: object, number: int) -> Record:
    if not isinstance(text, str | Record):
        raise TypeError(f"input {number} must be a str or a Record, not {text!r}")
    record = Record(str(number), text) if isinstance(text, str) else text
    if not is_unicode(record.text):
        raise SetieError(f"input {number} holds a lone surrogate, so it was decoded wrongly")
    with located(f"input {number}"):
        check_size(record)
    return record
