"""The kind of model that generates a sequence of units: an encoder-decoder, trained on several orderings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...decoding.options import Decoding
from ...errors import SetieError
from ...records import Record
from ...set_learning.sampling import Sampling
from ...targets import SEQUENCE_TARGETS
from ...targets.pointer import Pointer
from ...targets.units import Example
from ...text.tokenizer import Tokenizer
from ..backbones.architecture import Architecture
from ..backbones.table import family_of
from ..config import ModelConfig
from ..kind import FairseqNames, ModelKind, TrainingSources

if TYPE_CHECKING:
    from torch import Tensor, nn

    from ..validation import Validation


class Seq2SeqKind(ModelKind):
    targets = SEQUENCE_TARGETS
    fairseq = FairseqNames(criteria=("set_loss", "seq2set"))

    def describe(self, backbone: str, target: str) -> tuple[Architecture, Tokenizer]:
        from ..backbones import pretrained

        architecture, tokenizer = pretrained.describe(backbone)
        if not family_of(architecture).writes_text and not issubclass(self.targets[target], Pointer):
            raise SetieError(f"{backbone} cannot write text, as --target {target} needs; choose a BART or a T5")
        return architecture, tokenizer

    def build(self, config: ModelConfig, dropout: float = 0.0) -> nn.Module:
        from ..weights import set_rate
        from .transformer import Transformer

        if config.architecture is None:
            raise SetieError("this data was prepared with no backbone, so it needs a stock --arch such as transformer")
        points = isinstance(config.target, Pointer)
        model = Transformer(
            config.architecture, config.vocabulary, len(config.target.symbols) if points else None, dropout
        )
        # A pointer model sees few of the embeddings in training, and they are a quarter of its weights.
        model.token_embedding.requires_grad_(not points)
        rates = family_of(config.architecture).rates
        for depth, layer in enumerate(reversed(list(model.encoder.layers)), 1):
            set_rate(layer.parameters(), rates.layer_decay**depth)
        set_rate(model.decoder.parameters(), rates.decoder)
        set_rate(model.head.parameters(), rates.head)
        return model

    def initialise(
        self,
        model: Any,
        config: ModelConfig,
        backbone: str,
        earlier: tuple[ModelConfig, dict[str, Tensor]] | None = None,
    ) -> None:
        from ..backbones import pretrained
        from .initialise import initialise

        weights, earlier_symbols = pretrained.weights(backbone, model.architecture), []
        if earlier:
            weights, earlier_symbols = weights | earlier[1], list(earlier[0].target.symbols)
        initialise(model, weights, config.tokenizer.size, config.target.symbols, earlier_symbols)

    def learning_rate(self, config: ModelConfig) -> float:
        assert config.architecture is not None
        return family_of(config.architecture).rates.base

    def loss_inputs(self, config: ModelConfig, sources: TrainingSources, indices: Sequence[int]) -> dict[str, Any]:
        from .batches import Batch

        batch = Batch.of(*zip(*sources.sequences(indices), strict=True))
        return {"batch": batch, "sources": list(indices), "ntokens": int(batch.lengths.sum())}

    def predict(self, model: Any, config: ModelConfig, records: Sequence[Record], decoding: Decoding) -> list[Record]:
        from .predict import predict

        return predict(model, config, records, decoding)

    def validation(self, config: ModelConfig, decoding: Decoding, untuned: bool) -> Validation:
        from .validation import SetValidation

        return SetValidation(config, decoding, untuned)

    def n_best(
        self, model: Any, config: ModelConfig, records: Sequence[Record], decoding: Decoding, n: int
    ) -> list[list[Record]]:
        from ...decoding.nbest import n_best
        from .predict import likely_sets

        return [
            [replace(record, objects=tuple(each)) for each in n_best(windows, config.calibration, decoding, n)]
            for record, windows in zip(records, likely_sets(model, config, records, decoding), strict=True)
        ]

    def ordering_shares(
        self, model: Any, config: ModelConfig, examples: Iterable[tuple[str, Example]], sampling: Sampling
    ) -> Iterator[tuple[str, list[float]]]:
        from .predict import target_of
        from .shares import ordering_shares

        return ordering_shares(model, target_of(config), examples, sampling)
