"""Encoders: BERT and RoBERTa on our packed layers, and any other as `transformers` runs it."""

import json

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...compute.packing import Sources
from .architecture import Architecture
from .stacks import Stack


class PackedEncoder(nn.Module):
    def __init__(self, architecture: Architecture, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.empty(architecture.vocabulary, architecture.width), requires_grad=False)
        self.segments = nn.Parameter(torch.empty(2, architecture.width))
        self.stack = Stack(architecture, dropout, is_decoder=False)

    def forward(self, sources: Sources, in_context: Tensor) -> Tensor:
        """[T, D]"""
        x = F.embedding(sources.ids, self.embedding) + F.embedding(in_context.long(), self.segments)
        return self.stack(x, sources.packing.columns, sources.packing, sources.packing.mask[:, None])


class PaddedEncoder(nn.Module):
    """Its dropout is that of its own configuration."""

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

    def forward(self, sources: Sources, in_context: Tensor) -> Tensor:
        """[T, D]"""
        packing = sources.packing
        output = self.model(input_ids=packing.pad(sources.ids), attention_mask=packing.mask.long())
        return packing.pack(output.last_hidden_state)
