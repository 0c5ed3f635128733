"""Any other encoder, such as DeBERTa-v3, ModernBERT, ELECTRA or DistilBERT. `transformers` runs it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...text.sources import MAX_WINDOW
from .architecture import Architecture
from .family import EncoderFamily, Rates

if TYPE_CHECKING:
    from torch import Tensor

_DECODER_LAYERS = 2
_DECODER_STD = 0.02
"""The standard deviation of the decoder's first weights."""


class AutoModel(EncoderFamily):
    """Its `layout` and `with_decoder` describe only the pointer's decoder, which starts from random weights."""

    name = "encoder"
    packed = False
    rates = Rates(layer_decay=0.9, decoder=5.0, head=5.0)

    def matches(self, config: Any) -> bool:
        return not config.is_encoder_decoder

    def describe(self, config: Any) -> Architecture:
        return replace(self.encoder_sizes(config), config=config.to_json_string())

    def with_decoder(self, architecture: Architecture) -> Architecture:
        return replace(
            architecture,
            decoder_layers=_DECODER_LAYERS,
            hidden_width=2 * architecture.width,
            positions=min(architecture.positions, MAX_WINDOW + 2),  # no source is longer
            epsilon=1e-5,
        )

    def encoder_weights(self, upstream: Mapping[str, Tensor], architecture: Architecture) -> dict[str, Tensor]:
        return {f"model.{name}": value for name, value in upstream.items() if not name.startswith("pooler.")}

    def weights(self, upstream: Mapping[str, Tensor], architecture: Architecture) -> dict[str, Tensor]:
        from .stacks import random_decoder

        stacks = {
            "encoder": self.encoder_weights(upstream, architecture),
            "decoder": random_decoder(architecture, self.layout, _DECODER_STD),
        }
        return {f"{stack}.{name}": value for stack, weights in stacks.items() for name, value in weights.items()}
