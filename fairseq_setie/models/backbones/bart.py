"""BART: learnt positions, biases, and a LayerNorm after each block."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ...errors import SetieError
from .architecture import Architecture
from .family import Family, Names, layer_names, renamed

if TYPE_CHECKING:
    from torch import Tensor

UNUSED_POSITIONS = 2
"""The upstream tables of positions start with this many rows that are never read."""
_LAYER = {
    "attention.project": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "attention.output": ["self_attn.out_proj"],
    "attention_norm": ["self_attn_layer_norm"],
    "cross.project": ["encoder_attn.q_proj"],
    "cross.project_memory": ["encoder_attn.k_proj", "encoder_attn.v_proj"],
    "cross.output": ["encoder_attn.out_proj"],
    "cross_norm": ["encoder_attn_layer_norm"],
    "feed_forward.project": ["fc1"],
    "feed_forward.output": ["fc2"],
    "feed_forward_norm": ["final_layer_norm"],
}


class Bart(Family):
    name = "bart"

    def matches(self, config: Any) -> bool:
        return config.model_type == "bart"

    def describe(self, config: Any) -> Architecture:
        heads, hidden_width = config.encoder_attention_heads, config.encoder_ffn_dim
        if (heads, hidden_width) != (config.decoder_attention_heads, config.decoder_ffn_dim):
            raise SetieError("a BART backbone must have layers of one size in its encoder and decoder")
        return Architecture(
            family=self.name,
            vocabulary=config.vocab_size,
            width=config.d_model,
            heads=heads,
            head_width=config.d_model // heads,
            encoder_layers=config.encoder_layers,
            decoder_layers=config.decoder_layers,
            hidden_width=hidden_width,
            activation=config.activation_function,
            start_id=config.decoder_start_token_id,
            positions=config.max_position_embeddings,
            embedding_scale=config.d_model**0.5 if config.scale_embedding else 1.0,
        )

    def weights(self, upstream: Mapping[str, Tensor], architecture: Architecture) -> dict[str, Tensor]:
        ours = renamed(upstream, self.names(architecture)) | {"embedding": upstream["model.shared.weight"]}
        for stack in ("encoder", "decoder"):
            ours[f"{stack}.positions"] = upstream[f"model.{stack}.embed_positions.weight"][UNUSED_POSITIONS:]
        if "final_logits_bias" in upstream:
            ours["head.bias"] = upstream["final_logits_bias"][0]
        return ours

    def names(self, architecture: Architecture) -> Names:
        """The names of the norms and the linear layers."""
        for stack, depth in (("encoder", architecture.encoder_layers), ("decoder", architecture.decoder_layers)):
            yield f"{stack}.norm", [f"model.{stack}.layernorm_embedding"]
            for index in range(depth):
                yield from layer_names(f"{stack}.layers.{index}", f"model.{stack}.layers.{index}", _LAYER)
