"""BART, T5 and BERT, as descriptions of one transformer."""

from dataclasses import dataclass, replace
from typing import Any

from ...compute.positions import unused_positions
from ...errors import SetieError

_BORROWED_LAYERS = 2
"""A BERT has no decoder, so copies of this many of its top layers become one."""


@dataclass(frozen=True)
class Architecture:
    family: str
    """"bart": learnt positions, biases, LayerNorm after each block. "t5": relative ones, RMSNorm before.
    "bert": laid out as BART. "encoder": any other encoder, of which `config` tells the rest."""
    vocabulary: int
    width: int
    heads: int
    head_width: int
    encoder_layers: int
    decoder_layers: int
    hidden_width: int
    activation: str
    start_id: int
    positions: int
    """How many learnt positions there are, or the distance from which relative positions are all alike."""
    buckets: int = 0
    gated: bool = False
    tied: bool = True
    embedding_scale: float = 1.0
    output_scale: float = 1.0
    epsilon: float = 1e-5
    config: str = ""
    """A `transformers` configuration, as JSON."""

    @property
    def is_t5(self) -> bool:
        return self.family == "t5"

    @classmethod
    def describe(cls, config: Any) -> "Architecture":
        """From a `transformers` configuration."""
        if config.model_type == "bart":
            if (config.encoder_attention_heads, config.encoder_ffn_dim) != (
                config.decoder_attention_heads,
                config.decoder_ffn_dim,
            ):
                raise SetieError("a BART backbone must have layers of one size in its encoder and decoder")
            return cls(
                family="bart",
                vocabulary=config.vocab_size,
                width=config.d_model,
                heads=config.encoder_attention_heads,
                head_width=config.d_model // config.encoder_attention_heads,
                encoder_layers=config.encoder_layers,
                decoder_layers=config.decoder_layers,
                hidden_width=config.encoder_ffn_dim,
                activation=config.activation_function,
                start_id=config.decoder_start_token_id,
                positions=config.max_position_embeddings,
                embedding_scale=config.d_model**0.5 if config.scale_embedding else 1.0,
            )
        if config.model_type == "t5":
            return cls(
                family="t5",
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
                tied=config.scale_decoder_outputs,  # v1.0 ties and scales; v1.1 and Flan do neither
                output_scale=config.d_model**-0.5 if config.scale_decoder_outputs else 1.0,
                epsilon=config.layer_norm_epsilon,
            )
        if _is_bert(config):
            return replace(cls.describe_encoder(config), decoder_layers=min(_BORROWED_LAYERS, config.num_hidden_layers))
        raise SetieError(
            f"the backbone must be a BART, T5, BERT or RoBERTa, not {config.model_type!r}; "
            "any other encoder needs --target bio"
        )

    @classmethod
    def describe_encoder(cls, config: Any) -> "Architecture":
        if config.is_encoder_decoder:
            raise SetieError(f"--target bio needs an encoder such as BERT as its backbone, not {config.model_type!r}")
        is_bert = _is_bert(config)
        return cls(
            family="bert" if is_bert else "encoder",
            vocabulary=config.vocab_size,
            width=config.hidden_size,
            heads=config.num_attention_heads,
            head_width=config.hidden_size // config.num_attention_heads,
            encoder_layers=config.num_hidden_layers,
            decoder_layers=0,
            hidden_width=config.intermediate_size if is_bert else 0,
            activation="gelu",
            start_id=0,
            positions=config.max_position_embeddings - unused_positions(config),
            epsilon=config.layer_norm_eps if is_bert else 0.0,
            config="" if is_bert else config.to_json_string(),
        )


def _is_bert(config: Any) -> bool:
    known = config.model_type in ("bert", "roberta", "xlm-roberta")
    return known and config.hidden_act == "gelu" and not config.is_decoder
