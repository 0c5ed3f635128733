"""The Python interface to a trained model."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from . import storage
from .decoding import Decoding
from .errors import SetieError, located, needing_full_install
from .formats.dataframe import unframed
from .io.files import Models, is_unicode, model_names
from .io.fingerprint import fingerprint
from .models.config import ModelConfig
from .models.ensemble import Ensemble, Member
from .records import Record, check_size
from .retrieval import Retriever
from .retrieval.context import with_context
from .storage import ensembles, onnx

_CHUNK_RECORDS, _CHUNK_CHARACTERS = 512, 200_000
"""The most input that is held in memory at once, and sorted by length into batches."""


class Extractor:
    """A trained model that finds the objects in texts. Get one from `Extractor.load`; threads may share it.

    A loaded one pickles as its settings and the model's path or hub name, so the process that unpickles it must be able
    to read that model. The constructor is for a model that is already in memory.

    Args:
        model: The network, in evaluation mode and on its device; the engine of an ONNX export; or an `Ensemble`.
        config: The model's config, with its schema and tokenizer.
        decoding: The settings of the search, and the threshold.
        index: Where a model that reads context retrieves it: an index's folder or URL, or a `Retriever`.
        device: The device of the re-ranker, if `index` is a folder or a URL.

    Raises:
        SetieError: The index cannot be opened, the model reads no context, or it cannot use these settings.

    Example:
        >>> from fairseq_setie import Extractor
        >>> extractor = Extractor.load("MODEL")  # a folder from `setie train`
        >>> (record,) = extractor.extract(["The soup was cold."])
        >>> for item in record.objects:
        ...     print(item.label, [argument.text for argument in item.arguments])
        NEG ['soup', 'cold']
    """

    def __init__(
        self,
        model: Any,
        config: ModelConfig,
        decoding: Decoding,
        index: str | Path | Retriever | None = None,
        device: str | None = None,
    ) -> None:
        if index is not None and not config.context:
            raise SetieError("this model was trained without context, so it has no use for an index")
        (model if isinstance(model, Ensemble) else config.kind).check(decoding)
        self.model, self.config, self.decoding = model, config, decoding
        self.retriever = Retriever(index, config.retrieval, device) if isinstance(index, str | Path) else index
        self._origin: _Origin | None = None

    @classmethod
    def load(
        cls,
        model: Models,
        device: str | None = None,
        *,
        beam: int = Decoding.beam,
        threshold: float | None = None,
        best_sequence: bool = False,
        constrained: bool = True,
        precision: str | None = None,
        index: str | Path | Retriever | None = None,
    ) -> Extractor:
        """Load a trained model. No code from the model's files is run.

        A tagger has no search, so of `beam`, `threshold`, `best_sequence` and `constrained` it takes only `threshold`.

        Args:
            model: An exported folder, a checkpoint, or `owner/name` on the Hugging Face hub. A list of them, or a
                string such as "a:b", is an ensemble: it averages the marginals of models that have one schema.
            device: A torch device, such as "cpu" or "cuda:1". The default is the GPU, if there is one. An ONNX export
                runs on the CPU.
            beam: The width of the beam search.
            threshold: Keep the objects whose score is above this, from 0 to below 1. The default is the cutoff that
                validation chose.
            best_sequence: Return the objects of the likeliest sequence, in place of those that are likely over the
                whole beam.
            constrained: Whether the output must follow the target format's grammar and the schema's rules.
            precision: "fp32", "bf16" or "int8". The last two are faster, and change a few results. The default is
                "bf16" for a `spans` model on a CPU that gains from it, and otherwise "fp32". An ONNX export has only
                the precision that it was exported in.
            index: For a model that reads context: an index's folder or URL, which is searched as in training, or a
                `Retriever` with settings of its own. Without one, each input must be a record that has context.

        Returns:
            An extractor for the model.

        Raises:
            SetieError: The model is missing or damaged, or a setting does not suit it or this machine.
        """
        decoding = Decoding(beam, threshold=threshold, best_sequence=best_sequence, constrained=constrained)
        with needing_full_install():
            lineup = ensembles.lineup(model)
            members = [Member(*_loaded(path, device, precision)) for path in lineup.paths]
            loaded = Ensemble(members) if members[1:] else members[0].model
            extractor = cls(loaded, lineup.config([each.config for each in members]), decoding, index, device)
        places = tuple(Path(name).absolute() if Path(name).exists() else name for name in model_names(model))
        extractor._origin = _Origin(places, tuple(map(fingerprint, lineup.paths)), device, precision)
        return extractor

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"model": None, "config": None} if self._origin else vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._origin:
            loaded = _reloaded(self._origin)
            self.model, self.config = loaded.model, loaded.config

    def extract(
        self, texts: str | Record | Iterable[str | Record], *, threshold: float | None = None, column: str | None = None
    ) -> list[Record]:
        """Find the objects in each text.

        Args:
            texts: A string, a record, or any iterable of them. Long texts are split into windows. In a pandas Series
                or DataFrame, a missing text counts as a blank one.
            threshold: For this call only, keep the objects whose score is above this.
            column: For a DataFrame, the column that holds the text. The others become each record's `meta`.

        Returns:
            A record for each input, in order, with scored objects. A string's id is its number, from "1". A given
            record keeps its id, tokens and meta, and its objects are replaced.

        Raises:
            SetieError: An input is too large or is not valid Unicode, the model needs context and has none,
                `threshold` is not from 0 to below 1, or `column` names no column of the DataFrame.
            TypeError: An input is neither a string nor a record.
        """
        return list(self.stream(texts, threshold=threshold, column=column))

    def stream(
        self, texts: str | Record | Iterable[str | Record], *, threshold: float | None = None, column: str | None = None
    ) -> Iterator[Record]:
        """Like `extract`, but lazy: it reads up to 512 inputs ahead, so memory does not grow with their number.

        Args:
            texts: A string, a record, or any iterable of them, which may be endless.
            threshold: As for `extract`.
            column: As for `extract`.

        Yields:
            A record for each input, in order.

        Raises:
            SetieError: As for `extract`, during iteration.
            TypeError: As for `extract`, during iteration.
        """
        decoding = self.decoding if threshold is None else replace(self.decoding, threshold=threshold)
        texts = unframed(texts, column)
        chunk: list[Record] = []
        characters = 0
        for number, text in enumerate([texts] if isinstance(texts, str | Record | Mapping | bytes) else texts, 1):
            chunk.append(_record(text, number))
            characters += len(chunk[-1].text)
            if len(chunk) == _CHUNK_RECORDS or characters >= _CHUNK_CHARACTERS:
                yield from self._predict(chunk, decoding)
                chunk, characters = [], 0
        yield from self._predict(chunk, decoding)

    def _predict(self, records: list[Record], decoding: Decoding) -> list[Record]:
        if isinstance(self.model, Ensemble):
            return self.model.predict(self.config, records, decoding, self.retriever)
        if self.retriever:
            records = with_context(records, self.config.windowing, self.retriever)
        return self.config.kind.predict(self.model, self.config, records, decoding)


def _loaded(path: Path, device: str | None, precision: str | None) -> tuple[ModelConfig, Any]:
    """The model's config, and what runs it: ONNX Runtime for an ONNX export, and otherwise torch."""
    if exported := onnx.precision_of(path):
        if str(device or "cpu") != "cpu":
            raise SetieError(f"{path} is an ONNX export, which runs on the CPU; for {device}, load its original")
        if precision not in (None, exported):
            raise SetieError(
                f"{path} was exported in {exported}, and cannot run in {precision}; "
                f"`setie export --onnx --precision` offers {' and '.join(onnx.PRECISIONS)}"
            )
        return onnx.load(path, exported)

    import torch

    from .compute.kernels import chosen_device
    from .compute.precision import freeze

    chosen, stored = chosen_device(device), storage.load(path)
    model = stored.model().to(chosen)
    freeze(model, precision or stored.config.kind.precision(stored.config, torch.device(chosen)))
    return stored.config, model


@dataclass(frozen=True)
class _Origin:
    """How an extractor's model was loaded, which a pickle holds in place of the weights."""

    models: tuple[str | Path, ...]
    fingerprints: tuple[str, ...]
    device: str | None
    precision: str | None


@lru_cache(maxsize=1)  # a pool unpickles the extractor anew for each task
def _reloaded(origin: _Origin) -> Extractor:
    extractor = Extractor.load(origin.models, origin.device, precision=origin.precision)
    if extractor._origin != origin:
        name = os.pathsep.join(map(str, origin.models))
        raise SetieError(f"{name} is no longer the model that this extractor had; load it again")
    return extractor


def _record(text: object, number: int) -> Record:
    if not isinstance(text, str | Record):
        raise TypeError(f"input {number} must be a str or a Record, not {text!r}")
    record = Record(str(number), text) if isinstance(text, str) else text
    if not is_unicode(record.text):
        raise SetieError(f"input {number} holds a lone surrogate, so it was decoded wrongly")
    with located(f"input {number}"):
        check_size(record)
    return record
