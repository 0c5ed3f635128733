"""The protocol for a family of backbones: how to read one from `transformers`, and how its layers work."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ...compute.positions import unused_positions
from .architecture import Architecture

if TYPE_CHECKING:
    from torch import Tensor

Names = Iterable[tuple[str, list[str]]]
"""Each of our modules, with the upstream modules whose weights it joins."""


class Layout(NamedTuple):
    """How the packed layers compute. The defaults are BART's."""

    relative_positions: bool = False
    """Whether attention has a bias for each distance, in place of learnt positions that limit a source's length."""
    norm_first: bool = False
    """Whether a norm comes before each block and ends the stack. Otherwise it follows each, and starts the stack."""
    rms_norm: bool = False
    """RMSNorm in place of LayerNorm."""
    biases: bool = True
    """Whether the linear layers have biases."""
    scaled_attention: bool = True
    """Whether attention scores are divided by the root of the head width."""
    activation_dropout: bool = True
    """Whether a feed-forward block has dropout after its activation."""
    scaled_pointer: bool = False
    """Whether a pointer's logits are divided by the root of the width, as large embeddings need."""


class Rates(NamedTuple):
    """The default learning rates of an encoder-decoder."""

    base: float = 1e-4
    layer_decay: float = 1.0
    """The rate of an encoder layer, as a share of the rate of the layer above it."""
    decoder: float = 1.0
    """The decoder's rate, as a multiple of `base`."""
    head: float = 1.0
    """The head's rate, as a multiple of `base`."""


class Family(ABC):
    """Backbones that differ only in their `Architecture`. A direct subclass is a family of encoder-decoders."""

    name: ClassVar[str]
    """Stored in every config as `architecture.family`, so it must never change."""
    layout: ClassVar[Layout] = Layout()
    rates: ClassVar[Rates] = Rates()
    boundary_tokens: ClassVar[tuple[str | None, str]] = "bos", "eos"
    """The tokenizer's names for the special tokens before and after a source."""
    auto_class: ClassVar[str] = "AutoModelForSeq2SeqLM"
    """The class of `transformers` that loads it."""
    writes_text: ClassVar[bool] = True
    """Whether it has a pretrained decoder, as the text targets need."""
    packed: ClassVar[bool] = True
    """Whether our packed layers run its encoder. Otherwise `transformers` does, from `Architecture.config`."""

    @abstractmethod
    def matches(self, config: Any) -> bool:
        """Whether the backbone with this `transformers` config is of this family."""

    @abstractmethod
    def describe(self, config: Any) -> Architecture:
        """The sizes in a `transformers` config."""

    @abstractmethod
    def weights(self, upstream: Mapping[str, Tensor], architecture: Architecture) -> dict[str, Tensor]:
        """The first weights of a `Transformer`, from the state of the upstream model."""

    def with_decoder(self, architecture: Architecture) -> Architecture:
        """The sizes of a `Transformer` on the backbone that `architecture` describes."""
        return architecture

    def optional_modules(self, architecture: Architecture) -> list[str]:
        """The upstream modules whose weights may be missing."""
        return ["lm_head"] if architecture.tied else []


class EncoderFamily(Family):
    """A family of encoders. It serves the kinds that need only an `Encoder`, and gets a decoder for the pointer."""

    boundary_tokens = "cls", "sep"
    auto_class = "AutoModel"
    writes_text = False

    @abstractmethod
    def encoder_weights(self, upstream: Mapping[str, Tensor], architecture: Architecture) -> dict[str, Tensor]:
        """The first weights of an `Encoder`, from the state of the upstream model."""

    @abstractmethod
    def with_decoder(self, architecture: Architecture) -> Architecture:
        """`architecture` with the sizes of the decoder that a pointer model adds."""

    def optional_modules(self, architecture: Architecture) -> list[str]:
        return ["pooler"]

    def encoder_sizes(self, config: Any) -> Architecture:
        """The sizes that the `transformers` config of every encoder gives, for `describe` to complete."""
        return Architecture(
            family=self.name,
            vocabulary=config.vocab_size,
            width=config.hidden_size,
            heads=config.num_attention_heads,
            head_width=config.hidden_size // config.num_attention_heads,
            encoder_layers=config.num_hidden_layers,
            decoder_layers=0,
            hidden_width=0,
            activation="gelu",
            start_id=0,
            positions=config.max_position_embeddings - unused_positions(config),
            epsilon=0.0,
        )


def layer_names(ours: str, upstream: str, layer: Mapping[str, list[str]]) -> Names:
    """The names within one `layer`, with our prefix and the upstream one."""
    return ((f"{ours}.{name}", [f"{upstream}.{part}" for part in parts]) for name, parts in layer.items())


def renamed(upstream: Mapping[str, Tensor], names: Names) -> dict[str, Tensor]:
    """The upstream weights and biases under our names. Projections that read the same input become one."""
    import torch

    return {
        name + suffix: torch.cat([upstream[part + suffix] for part in parts])
        for name, parts in names
        for suffix in (".weight", ".bias")
        if parts[0] + suffix in upstream
    }
