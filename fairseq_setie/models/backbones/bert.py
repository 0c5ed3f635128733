"""BERT, RoBERTa and XLM-RoBERTa: encoders whose layers are like BART's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from .architecture import Architecture
from .family import EncoderFamily, Layout, Names, Rates, layer_names, renamed

if TYPE_CHECKING:
    from torch import Tensor

_BORROWED_LAYERS = 2
"""A pointer model's decoder starts as copies of this many of the top layers."""


class Bert(EncoderFamily):
    name: ClassVar[str] = "bert"
    layout = Layout(activation_dropout=False)
    rates = Rates(layer_decay=0.9, head=5.0)
    upstream_layers: ClassVar[str] = "encoder.layer"
    layer: ClassVar[Mapping[str, list[str]]] = {
        "attention.project": ["attention.self.query", "attention.self.key", "attention.self.value"],
        "attention.output": ["attention.output.dense"],
        "attention_norm": ["attention.output.LayerNorm"],
        "feed_forward.project": ["intermediate.dense"],
        "feed_forward.output": ["output.dense"],
        "feed_forward_norm": ["output.LayerNorm"],
    }

    def matches(self, config: Any) -> bool:
        known = config.model_type in ("bert", "roberta", "xlm-roberta")
        return known and config.hidden_act == "gelu" and not config.is_decoder

    def describe(self, config: Any) -> Architecture:
        sizes = self.encoder_sizes(config)
        return replace(sizes, hidden_width=config.intermediate_size, epsilon=config.layer_norm_eps)

    def with_decoder(self, architecture: Architecture) -> Architecture:
        return replace(architecture, decoder_layers=min(_BORROWED_LAYERS, architecture.encoder_layers))

    def encoder_weights(self, upstream: Mapping[str, Tensor], architecture: Architecture) -> dict[str, Tensor]:
        stack = self._stack(upstream, architecture, "stack", range(architecture.encoder_layers))
        return stack | {"segments": self.segments(upstream)}

    def weights(self, upstream: Mapping[str, Tensor], architecture: Architecture) -> dict[str, Tensor]:
        layers = range(architecture.encoder_layers)
        ours = self._stack(upstream, architecture, "encoder", layers)
        ours |= self._stack(upstream, architecture, "decoder", layers[-architecture.decoder_layers :])
        for stack in ("encoder", "decoder"):  # all of a source is in the first segment
            ours[f"{stack}.positions"] = ours[f"{stack}.positions"] + self.segments(upstream)[0]
        return ours

    def segments(self, upstream: Mapping[str, Tensor]) -> Tensor:
        """[2, D] The embeddings that mark the text and the retrieved context. RoBERTa has one for both."""
        return upstream["embeddings.token_type_embeddings.weight"][:2].expand(2, -1)

    def _stack(
        self, upstream: Mapping[str, Tensor], architecture: Architecture, stack: str, layers: range
    ) -> dict[str, Tensor]:
        """The token embedding, and the weights of a `stack` that is made of those upstream `layers`."""
        return renamed(upstream, self._names(stack, layers)) | {
            "embedding": upstream["embeddings.word_embeddings.weight"],
            f"{stack}.positions": upstream["embeddings.position_embeddings.weight"][-architecture.positions :],
        }

    def _names(self, stack: str, layers: range) -> Names:
        yield f"{stack}.norm", ["embeddings.LayerNorm"]
        layer = dict(self.layer)
        if stack == "decoder":  # its cross-attention starts as a copy of its self-attention
            (query, *memory), output = layer["attention.project"], layer["attention.output"]
            layer |= {"cross.project": [query], "cross.project_memory": memory, "cross.output": output}
        for index, origin in enumerate(layers):
            yield from layer_names(f"{stack}.layers.{index}", f"{self.upstream_layers}.{origin}", layer)
