"""One interface for every encoder, on our packed layers or as `transformers` runs it."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...compute.packing import Sources
from .architecture import Architecture
from .stacks import Stack
from .table import family_of


class Encoder(nn.Module, ABC):
    """Its token embedding starts frozen. `pretrained.encoder_weights` gives its first weights."""

    @property
    @abstractmethod
    def token_embedding(self) -> Tensor:
        """[vocabulary, width] It is narrower than the model in ALBERT and in some ELECTRAs."""

    @property
    @abstractmethod
    def layers(self) -> Sequence[nn.Module]:
        """The layers from the bottom up, or none if they share their weights."""

    @abstractmethod
    def forward(self, sources: Sources, in_context: Tensor | None = None) -> Tensor:
        """[T, D] The state of each token. `in_context` [T] is true for the tokens of retrieved passages."""


def build_encoder(architecture: Architecture, dropout: float = 0.0) -> Encoder:
    """The encoder of a backbone of an `EncoderFamily`, with its weights yet to be loaded."""
    return PackedEncoder(architecture, dropout) if family_of(architecture).packed else PaddedEncoder(architecture)


class PackedEncoder(Encoder):
    """Runs on our layers, which compute nothing for padding outside attention."""

    def __init__(self, architecture: Architecture, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.empty(architecture.vocabulary, architecture.width), requires_grad=False)
        self.segments = nn.Parameter(torch.empty(2, architecture.width))
        self.stack = Stack(architecture, family_of(architecture).layout, dropout, is_decoder=False)

    @property
    def token_embedding(self) -> Tensor:
        return self.embedding

    @property
    def layers(self) -> Sequence[nn.Module]:
        return list(self.stack.layers)

    def forward(self, sources: Sources, in_context: Tensor | None = None) -> Tensor:
        segments = self.segments[0] if in_context is None else F.embedding(in_context.long(), self.segments)
        return self.stack.encode(F.embedding(sources.ids, self.embedding) + segments, sources.packing)


class PaddedEncoder(Encoder):
    """Runs `AutoModel` on a padded batch. It has the dropout of its own config, and does not mark the context."""

    def __init__(self, architecture: Architecture) -> None:
        import transformers

        super().__init__()
        # An implementation can name code on the hub, and loading a model must run none.
        config = {
            name: value for name, value in json.loads(architecture.config).items() if "implementation" not in name
        }
        self.model = transformers.AutoModel.from_config(
            transformers.AutoConfig.for_model(**config), dtype=torch.float32, trust_remote_code=False
        )
        self.model.pooler = None
        self.model.get_input_embeddings().requires_grad_(False)

    @property
    def token_embedding(self) -> Tensor:
        return self.model.get_input_embeddings().weight

    @property
    def layers(self) -> Sequence[nn.Module]:
        lists = (each for each in self.model.modules() if isinstance(each, nn.ModuleList))
        return next((list(each) for each in lists if len(each) == self.model.config.num_hidden_layers), [])

    def forward(self, sources: Sources, in_context: Tensor | None = None) -> Tensor:
        packing = sources.packing
        output = self.model(input_ids=packing.pad(sources.ids), attention_mask=packing.mask.long())
        return packing.pack(output.last_hidden_state)
