"""The sizes of a backbone, as a model's config stores them."""

from dataclasses import dataclass, field

ACTIVATIONS = "relu", "gelu", "gelu_new", "silu"


@dataclass(frozen=True)
class Architecture:
    """What differs between the backbones of one family. What they share is in their `Family`."""

    family: str
    """The name of a family in `table.FAMILIES`."""
    vocabulary: int
    width: int
    heads: int
    head_width: int
    encoder_layers: int
    decoder_layers: int
    hidden_width: int
    """The inner width of a feed-forward block."""
    activation: str
    """One of `ACTIVATIONS`."""
    start_id: int
    """The token that the decoder reads first."""
    positions: int
    """How many learnt positions there are, or the distance from which relative positions are all alike."""
    buckets: int = 0
    """How many relative positions are told apart."""
    gated: bool = False
    """Whether the feed-forward blocks are gated."""
    tied: bool = True
    """Whether the output layer is the token embedding."""
    embedding_scale: float = 1.0
    output_scale: float = 1.0
    epsilon: float = 1e-5
    config: str = field(default="", compare=False)  # it names the version of `transformers` that wrote it
    """The `transformers` config as JSON, if `transformers` runs the encoder."""
