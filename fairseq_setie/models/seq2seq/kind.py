"""The kind of model that generates a sequence of units: an encoder-decoder, trained on several orderings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...decoding.marginals import Sets
from ...decoding.options import Decoding
from ...errors import SetieError
from ...records import Record
from ...set_learning.rewards import Steps
from ...targets import SEQUENCE_TARGETS
from ...targets.pointer import Pointer
from ...text.sources import Source
from ...text.tokenizer import Tokenizer
from ..backbones.architecture import Architecture
from ..backbones.table import family_of
from ..config import ModelConfig
from ..generative import GenerativeKind
from ..kind import Ordered, TrainingSources

if TYPE_CHECKING:
    from torch import Tensor, nn

    from .batches import Batch


class Seq2SeqKind(GenerativeKind):
    targets = SEQUENCE_TARGETS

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

    def batch(self, config: ModelConfig, ordered: Sequence[Ordered]) -> Batch:
        from .batches import Batch
        from .predict import target_of

        targets = [target_of(config).sequences(example.units, orderings) for example, orderings in ordered]
        return Batch.of([example.source.ids for example, _ in ordered], targets)

    def likely_sets(
        self, model: Any, config: ModelConfig, records: Sequence[Record], decoding: Decoding
    ) -> list[list[Sets]]:
        from .predict import likely_sets

        return likely_sets(model, config, records, decoding)

    def generate(self, model: Any, config: ModelConfig, sources: Sequence[Source], sample: bool) -> list[Steps]:
        from .predict import hypotheses

        # Seq2Set's loss takes its probabilities over all ids, so the samples must come from those too.
        return [best.ids for best, *_ in hypotheses(model, config, sources, Decoding(1, constrained=False), sample)]

    def generated_batch(self, config: ModelConfig, sources: Sequence[Source], sequences: Sequence[Steps]) -> Batch:
        from .batches import Batch

        return Batch.of([source.ids for source in sources], [[ids] for ids in sequences])
