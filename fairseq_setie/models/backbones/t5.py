"""T5, Flan-T5 and mT5: relative positions, no biases, and an RMSNorm before each block."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .architecture import Architecture
from .family import Family, Layout, Names, Rates, layer_names, renamed

if TYPE_CHECKING:
    from torch import Tensor

_ATTENTION = {
    "attention.project": ["0.SelfAttention.q", "0.SelfAttention.k", "0.SelfAttention.v"],
    "attention.output": ["0.SelfAttention.o"],
    "attention_norm": ["0.layer_norm"],
}
_CROSS_ATTENTION = {
    "cross.project": ["1.EncDecAttention.q"],
    "cross.project_memory": ["1.EncDecAttention.k", "1.EncDecAttention.v"],
    "cross.output": ["1.EncDecAttention.o"],
    "cross_norm": ["1.layer_norm"],
}


class T5(Family):
    name = "t5"
    layout = Layout(
        relative_positions=True,
        norm_first=True,
        rms_norm=True,
        biases=False,
        scaled_attention=False,
        scaled_pointer=True,
    )
    rates = Rates(5e-4)
    boundary_tokens = None, "eos"

    def matches(self, config: Any) -> bool:
        return config.model_type in ("t5", "mt5")

    def describe(self, config: Any) -> Architecture:
        # T5 v1.0 ties its output layer and scales what enters it. V1.1, Flan-T5 and mT5 do neither.
        tied = config.model_type == "t5" and config.scale_decoder_outputs
        return Architecture(
            family=self.name,
            vocabulary=config.vocab_size,
            width=config.d_model,
            heads=config.num_heads,
            head_width=config.d_kv,
            encoder_layers=config.num_layers,
            decoder_layers=config.num_decoder_layers,
            hidden_width=config.d_ff,
            activation=config.dense_act_fn,
            start_id=config.pad_token_id,
            positions=config.relative_attention_max_distance,
            buckets=config.relative_attention_num_buckets,
            gated=config.is_gated_act,
            tied=tied,
            output_scale=config.d_model**-0.5 if tied else 1.0,
            epsilon=config.layer_norm_epsilon,
        )

    def weights(self, upstream: Mapping[str, Tensor], architecture: Architecture) -> dict[str, Tensor]:
        ours = renamed(upstream, _names(architecture)) | {"embedding": upstream["shared.weight"]}
        for stack in ("encoder", "decoder"):
            first = f"{stack}.block.0.layer.0.SelfAttention"
            ours[f"{stack}.positions"] = upstream[f"{first}.relative_attention_bias.weight"]
        return ours


def _names(architecture: Architecture) -> Names:
    """The names of the norms and the linear layers."""
    if not architecture.tied:
        yield "head", ["lm_head"]
    for stack, depth, layer in (
        ("encoder", architecture.encoder_layers, _ATTENTION | _feed_forward(1, architecture.gated)),
        ("decoder", architecture.decoder_layers, _ATTENTION | _CROSS_ATTENTION | _feed_forward(2, architecture.gated)),
    ):
        yield f"{stack}.norm", [f"{stack}.final_layer_norm"]
        for index in range(depth):
            yield from layer_names(f"{stack}.layers.{index}", f"{stack}.block.{index}.layer", layer)


def _feed_forward(block: int, gated: bool) -> dict[str, list[str]]:
    """The names within a feed-forward block, which upstream numbers after the attention blocks."""
    inputs = ("wi_0", "wi_1") if gated else ("wi",)
    return {
        "feed_forward.project": [f"{block}.DenseReluDense.{part}" for part in inputs],
        "feed_forward.output": [f"{block}.DenseReluDense.wo"],
        "feed_forward_norm": [f"{block}.layer_norm"],
    }
