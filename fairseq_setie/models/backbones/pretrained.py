"""Pretrained backbones from `transformers`: their tokenizers, their shapes, and their weights under our names."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ...compute.hub import Pretrained
from ...text.tokenizer import Specials, Tokenizer
from .architecture import Architecture
from .layers import ACTIVATIONS

_SIZES = "vocabulary", "width", "heads", "encoder_layers", "hidden_width"


def describe(backbone: str, encoder: bool = False) -> tuple[Architecture, Tokenizer]:
    """`backbone` is a name on the Hugging Face hub, or a folder."""
    source = Pretrained(backbone)
    architecture, hf_tokenizer = _shape(source, source.config(), encoder), source.tokenizer()
    if not hasattr(hf_tokenizer, "backend_tokenizer"):
        raise source.refusal(f"its {type(hf_tokenizer).__name__} is not a fast tokenizer, so it gives no offsets")
    bos, eos = None if architecture.is_t5 else hf_tokenizer.bos_token_id, hf_tokenizer.eos_token_id
    if encoder or architecture.family == "bert":
        bos, eos = hf_tokenizer.cls_token_id, hf_tokenizer.sep_token_id
    specials = Specials(bos, eos, hf_tokenizer.pad_token_id, hf_tokenizer.unk_token_id)
    if None in (eos, specials.pad, specials.unk):
        raise source.refusal("its tokenizer lacks a token for the end, for padding or for the unknown")
    tokenizer = Tokenizer.from_backbone(hf_tokenizer.backend_tokenizer.to_str(), specials, architecture.vocabulary)
    if not tokenizer.fits(architecture.vocabulary):
        raise source.refusal(
            f"its tokenizer has {tokenizer.size:,} tokens, and its embedding only {architecture.vocabulary:,}"
        )
    return architecture, tokenizer


def weights(backbone: str, architecture: Architecture) -> dict[str, Tensor]:
    """For a `Transformer` of this `architecture`. They lack `head.weight` if the backbone does."""
    source = Pretrained(backbone)
    if architecture.family != "bert":
        model = _model(source, architecture)
        ours = renamed(model.state_dict(), architecture)
        if not architecture.tied and source.lacks_head(model):
            del ours["head.weight"]
        return ours
    theirs, layers = _model(source, architecture).state_dict(), range(architecture.encoder_layers)
    ours = _bert_stack(theirs, architecture, "encoder", layers)
    ours |= _bert_stack(theirs, architecture, "decoder", layers[-architecture.decoder_layers :])
    for stack in ("encoder", "decoder"):  # all of a source is in the first segment
        ours[f"{stack}.positions"] = ours[f"{stack}.positions"] + theirs["embeddings.token_type_embeddings.weight"][0]
    return ours


def encoder_weights(backbone: str, architecture: Architecture) -> dict[str, Tensor]:
    """For the encoder of a `Tagger` of this `architecture`."""
    theirs = _model(Pretrained(backbone), architecture).state_dict()
    if architecture.config:
        return {f"model.{name}": value for name, value in theirs.items() if not name.startswith("pooler.")}
    segments = theirs["embeddings.token_type_embeddings.weight"][:2].expand(2, -1)  # RoBERTa has one
    return _bert_stack(theirs, architecture, "stack", range(architecture.encoder_layers)) | {"segments": segments}


def renamed(theirs: Mapping[str, Tensor], architecture: Architecture) -> dict[str, Tensor]:
    """An encoder-decoder's state in `transformers`, as ours."""
    ours = _joined(theirs, (_t5_names if architecture.is_t5 else _bart_names)(architecture))
    ours["embedding"] = ours.pop("embedding.weight")
    for stack in ("encoder", "decoder"):
        positions = ours.pop(f"{stack}.positions.weight")
        ours[f"{stack}.positions"] = positions if architecture.is_t5 else positions[2:]  # BART never uses its first two
    if "final_logits_bias" in theirs:
        ours["head.bias"] = theirs["final_logits_bias"][0]
    return ours


def _bert_stack(
    theirs: Mapping[str, Tensor], architecture: Architecture, stack: str, layers: range
) -> dict[str, Tensor]:
    return _joined(theirs, _bert_names(stack, layers)) | {
        "embedding": theirs["embeddings.word_embeddings.weight"],
        f"{stack}.positions": theirs["embeddings.position_embeddings.weight"][-architecture.positions :],
    }


def _joined(theirs: Mapping[str, Tensor], names: Iterable[tuple[str, list[str]]]) -> dict[str, Tensor]:
    """Projections that read the same input become one."""
    return {
        name + suffix: torch.cat([theirs[part + suffix] for part in parts])
        for name, parts in names
        for suffix in (".weight", ".bias")
        if parts[0] + suffix in theirs
    }


def _shape(source: Pretrained, config: Any, encoder: bool) -> Architecture:
    try:
        architecture = Architecture.describe_encoder(config) if encoder else Architecture.describe(config)
    except AttributeError as error:
        raise source.refusal(f"a {config.model_type!r} model is not supported, since it has no {error.name}") from None
    if architecture.activation not in ACTIVATIONS:
        raise source.refusal(f"its activation is {architecture.activation!r}, and not one of {', '.join(ACTIVATIONS)}")
    return architecture


def _model(source: Pretrained, architecture: Architecture) -> Any:
    """The backbone in `transformers`, if it is still the one that `architecture` describes."""
    encoder = architecture.family in ("bert", "encoder")
    if encoder:
        model = source.model("AutoModel", unused=["pooler"])
    else:
        model = source.model("AutoModelForSeq2SeqLM", unused=["lm_head"] if architecture.tied else [])
    now = _shape(source, model.config, encoder)
    sizes = _SIZES if encoder else (*_SIZES, "decoder_layers")
    if now.family != architecture.family or any(getattr(now, size) != getattr(architecture, size) for size in sizes):
        raise replace(source, way_out="Prepare the data again").refusal("it has changed since the data was prepared")
    return model


def _bart_names(architecture: Architecture) -> Iterator[tuple[str, list[str]]]:
    yield "embedding", ["model.shared"]
    layer = {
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
    for stack, depth in (("encoder", architecture.encoder_layers), ("decoder", architecture.decoder_layers)):
        yield f"{stack}.positions", [f"model.{stack}.embed_positions"]
        yield f"{stack}.norm", [f"model.{stack}.layernorm_embedding"]
        for index in range(depth):
            for name, parts in layer.items():
                yield (
                    f"{stack}.layers.{index}.{name}",
                    [f"model.{stack}.layers.{index}.{part}" for part in parts],
                )


def _bert_names(stack: str, layers: range) -> Iterator[tuple[str, list[str]]]:
    yield f"{stack}.norm", ["embeddings.LayerNorm"]
    layer = {
        "attention.project": ["attention.self.query", "attention.self.key", "attention.self.value"],
        "attention.output": ["attention.output.dense"],
        "attention_norm": ["attention.output.LayerNorm"],
        "feed_forward.project": ["intermediate.dense"],
        "feed_forward.output": ["output.dense"],
        "feed_forward_norm": ["output.LayerNorm"],
    }
    if stack == "decoder":  # it starts by attending to the source as it would to itself
        query, *memory = layer["attention.project"]
        layer |= {"cross.project": [query], "cross.project_memory": memory, "cross.output": layer["attention.output"]}
    for index, origin in enumerate(layers):
        for name, parts in layer.items():
            yield f"{stack}.layers.{index}.{name}", [f"encoder.layer.{origin}.{part}" for part in parts]


def _t5_names(architecture: Architecture) -> Iterator[tuple[str, list[str]]]:
    yield "embedding", ["shared"]
    if not architecture.tied:
        yield "head", ["lm_head"]
    for stack, depth, last in (
        ("encoder", architecture.encoder_layers, 1),
        ("decoder", architecture.decoder_layers, 2),
    ):
        yield f"{stack}.positions", [f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"]
        yield f"{stack}.norm", [f"{stack}.final_layer_norm"]
        layer = {
            "attention.project": ["0.SelfAttention.q", "0.SelfAttention.k", "0.SelfAttention.v"],
            "attention.output": ["0.SelfAttention.o"],
            "attention_norm": ["0.layer_norm"],
            "feed_forward.project": [
                f"{last}.DenseReluDense.{part}" for part in (("wi_0", "wi_1") if architecture.gated else ("wi",))
            ],
            "feed_forward.output": [f"{last}.DenseReluDense.wo"],
            "feed_forward_norm": [f"{last}.layer_norm"],
        }
        if stack == "decoder":
            layer |= {
                "cross.project": ["1.EncDecAttention.q"],
                "cross.project_memory": ["1.EncDecAttention.k", "1.EncDecAttention.v"],
                "cross.output": ["1.EncDecAttention.o"],
                "cross_norm": ["1.layer_norm"],
            }
        for index in range(depth):
            for name, parts in layer.items():
                yield (
                    f"{stack}.layers.{index}.{name}",
                    [f"{stack}.block.{index}.layer.{part}" for part in parts],
                )
