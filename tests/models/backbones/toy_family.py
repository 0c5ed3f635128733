"""A whole family of backbones in one file: DistilBERT on the packed layers."""

from dataclasses import replace

import torch

from fairseq_setie.models.backbones.bert import Bert


class ToyFamily(Bert):
    name = "toy"
    upstream_layers = "transformer.layer"
    layer = {  # noqa: RUF012
        "attention.project": ["attention.q_lin", "attention.k_lin", "attention.v_lin"],
        "attention.output": ["attention.out_lin"],
        "attention_norm": ["sa_layer_norm"],
        "feed_forward.project": ["ffn.lin1"],
        "feed_forward.output": ["ffn.lin2"],
        "feed_forward_norm": ["output_layer_norm"],
    }

    def matches(self, config):
        return config.model_type == "distilbert"

    def describe(self, config):
        sizes = {"hidden_width": config.hidden_dim, "positions": config.max_position_embeddings, "epsilon": 1e-12}
        return replace(self.encoder_sizes(config), activation=config.activation, **sizes)

    def segments(self, upstream):
        return torch.zeros(2, upstream["embeddings.word_embeddings.weight"].size(1))
