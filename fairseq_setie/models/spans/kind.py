"""The kind of model that generates a set of whole candidates."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from ...decoding.marginals import Sets
from ...decoding.options import Decoding
from ...records import Record
from ...set_learning.rewards import Steps
from ...targets.spans import Spans
from ...text.sources import Source
from ...text.tokenizer import Tokenizer
from ..backbones.architecture import Architecture
from ..backbones.table import family_of
from ..config import ModelConfig
from ..generative import GenerativeKind
from ..kind import Augmentation, Ordered, Recipe, Schedule, TrainingSources

if TYPE_CHECKING:
    import torch
    from torch import Tensor, nn

    from ..engines import Graph
    from ..validation import Validation
    from .batches import Batch

_LEARNING_RATES = {512: 2e-4, 768: 5e-5, math.inf: 2e-5}
"""The default learning rate for encoders up to each width."""
_HEAD_RATE = 1e-3
"""That of all above the encoder. --lr scales both."""
_BATCH_SIZES = {300: 4, 2000: 8, 10_000: 16, math.inf: 32}
"""The default batch size for up to each number of sources."""
_NARROWEST_IN_BF16 = 256
"""A narrower encoder spends more on the casts than its products save."""


class SpansKind(GenerativeKind):
    targets = {"spans": Spans}  # noqa: RUF012 (the protocol declares it)

    @property
    def graphs(self) -> tuple[Graph, ...]:
        from .graphs import CANDIDATES, STEP

        return CANDIDATES, STEP

    recipe = Recipe(average=0.15, augmentation=Augmentation(typos=0.02, lower_case=0.3, joining=0.15))

    def describe(self, backbone: str, target: str) -> tuple[Architecture, Tokenizer]:
        from ..backbones import pretrained

        return pretrained.describe(backbone, encoder=True)

    def build(self, config: ModelConfig, dropout: float = 0.0) -> nn.Module:
        from ..weights import set_rate
        from .model import SpanModel

        assert config.architecture is not None
        model = SpanModel(config.architecture, _target(config).tagset, dropout)
        for part in filter(None, (model.proposer, model.generator, model.attributes)):
            set_rate(part.parameters(), _HEAD_RATE / self.learning_rate(config))
        return model

    def initialise(
        self,
        model: Any,
        config: ModelConfig,
        backbone: str,
        earlier: tuple[ModelConfig, dict[str, Tensor]] | None = None,
    ) -> None:
        from ..backbones import pretrained
        from .initialise import start_from

        if earlier:
            start_from(model, list(config.target.symbols), earlier[1], list(earlier[0].target.symbols))
        else:
            model.encoder.load_state_dict(pretrained.encoder_weights(backbone, model.architecture))

    def learning_rate(self, config: ModelConfig) -> float:
        assert config.architecture is not None
        return next(rate for width, rate in _LEARNING_RATES.items() if config.architecture.width <= width)

    def schedule(self, sources: int) -> Schedule:
        batch_size = next(size for most, size in _BATCH_SIZES.items() if sources <= most)
        return Schedule(batch_size, epochs=min(30, max(3, round(10 * (1000 / sources) ** 0.4))))

    def precision(self, config: ModelConfig, device: torch.device) -> str:
        from ...compute.kernels import gains_from_bf16

        assert config.architecture is not None
        can_gain = family_of(config.architecture).packed and config.architecture.width >= _NARROWEST_IN_BF16
        return "bf16" if can_gain and device.type == "cpu" and gains_from_bf16(device) else "fp32"

    def batch(self, config: ModelConfig, ordered: Sequence[Ordered]) -> Batch:
        from .batches import Batch

        target = _target(config)
        sources = [example.source for example, _ in ordered]
        values = [target.attribute_values(example) for example, _ in ordered]
        return Batch.of(sources, [target.sequences(*each) for each in ordered], target.width, values)

    def loss_inputs(self, config: ModelConfig, sources: TrainingSources, indices: Sequence[int]) -> dict[str, Any]:
        batch = self.batch(config, sources.ordered(indices))
        return {"batch": batch, "sources": list(indices), "ntokens": int(batch.lengths.sum())}

    def likely_sets(
        self, model: Any, config: ModelConfig, records: Sequence[Record], decoding: Decoding
    ) -> list[list[Sets]]:
        from ..batching import by_record
        from .predict import searched

        found = by_record(
            records, config.windowing, lambda sources: searched(model, _target(config), sources, decoding)
        )
        return [[each.sets() for each in windows] for windows in found]

    def generate(self, model: Any, config: ModelConfig, sources: Sequence[Source], sample: bool) -> list[Steps]:
        from .rollouts import generated

        return [[*candidates, None] for candidates in generated(model, sources, _target(config).width, sample)]

    def generated_batch(self, config: ModelConfig, sources: Sequence[Source], sequences: Sequence[Steps]) -> Batch:
        from .batches import Batch

        return Batch.of(sources, [[steps[:-1]] for steps in sequences], _target(config).width)

    def validation(self, config: ModelConfig, decoding: Decoding, untuned: bool) -> Validation:
        from .validation import SpanValidation

        return SpanValidation(config, decoding, untuned)


def _target(config: ModelConfig) -> Spans:
    return cast(Spans, config.target)
