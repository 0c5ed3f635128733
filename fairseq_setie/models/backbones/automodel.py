"""Any other encoder, such as DeBERTa-v3, ModernBERT, ELECTRA or DistilBERT. `transformers` runs it."""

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
_OUTPUT_LENGTH = 3.0
"""The length of its first outputs. At a LayerNorm's usual length, the logits start too large to learn fast."""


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
        stacks = {
            "encoder": self.encoder_weights(upstream, architecture),
            "decoder": self._new_decoder(architecture),
        }
        return {f"{stack}.{name}": value for stack, weights in stacks.items() for name, value in weights.items()}

    def _new_decoder(self, architecture: Architecture) -> dict[str, Tensor]:
        """Random weights. Like pretrained ones, they are the same in every process and for every seed."""
        import torch

        from .stacks import Stack

        weights = Stack(architecture, self.layout, dropout=0.0, is_decoder=True).state_dict()
        generator = torch.Generator().manual_seed(0)
        for name, value in weights.items():
            if value.dim() > 1:
                value.normal_(std=_DECODER_STD, generator=generator)
            elif name.endswith(".bias"):
                value.zero_()
        last_norm = weights[f"layers.{architecture.decoder_layers - 1}.feed_forward_norm.weight"]
        last_norm.fill_(_OUTPUT_LENGTH / architecture.width**0.5)
        return weights
