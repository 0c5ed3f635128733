"""Pretrained backbones from `transformers`: their tokenizers, their shapes, and their weights under our names."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor

from ..errors import SetieError
from ..subwords import Specials, Subwords
from .architecture import Architecture


def describe(backbone: str, encoder: bool = False) -> tuple[Architecture, Subwords]:
    """`backbone` is a name on the Hugging Face hub, or a folder."""
    shape = (Architecture.describe_encoder if encoder else Architecture.describe)(_load("AutoConfig", backbone))
    tokenizer = _load("AutoTokenizer", backbone)
    bos, eos = None if shape.is_t5 else tokenizer.bos_token_id, tokenizer.eos_token_id
    if encoder:
        bos, eos = tokenizer.cls_token_id, tokenizer.sep_token_id
    specials = Specials(bos, eos, tokenizer.pad_token_id, tokenizer.unk_token_id)
    if None in (eos, specials.pad, specials.unk):
        raise SetieError(f"the tokenizer of {backbone} lacks a token for the end, for padding or for the unknown")
    return shape, Subwords(tokenizer.backend_tokenizer.to_str(), specials)


def weights(backbone: str, shape: Architecture) -> dict[str, Tensor]:
    if _load("AutoConfig", backbone).model_type == "roberta":
        own = encoder_weights(backbone, shape)
        own["stack.positions"] = own["stack.positions"] + own.pop("segments")[0]
        ours = {name.replace("stack.", "encoder."): value for name, value in own.items()}
        ours |= {name.replace("stack.", "decoder."): value for name, value in own.items() if "layers" not in name}
        for index in range(shape.decoder_layers):
            old, new = f"stack.layers.{shape.encoder_layers - shape.decoder_layers + index}.", f"decoder.layers.{index}."
            for name, value in own.items():
                if name.startswith(old):
                    name = name.replace(old, new)
                    ours[name] = value
                    if "attention.project" in name:
                        ours[name.replace("attention", "cross")] = value[: shape.width]
                        ours[name.replace("attention.project", "cross.project_memory")] = value[shape.width :]
                    elif "attention_norm" in name:
                        ours[name.replace("attention", "cross")] = torch.full_like(value, float(name.endswith("weight")))
                    elif "attention" in name:
                        ours[name.replace("attention", "cross")] = value
        return ours
    return renamed(_load("AutoModelForSeq2SeqLM", backbone, dtype=torch.float32).state_dict(), shape)


def encoder_weights(backbone: str, shape: Architecture) -> dict[str, Tensor]:
    theirs = _load("AutoModel", backbone, dtype=torch.float32).state_dict()
    if shape.config:
        return {f"model.{name}": value for name, value in theirs.items() if not name.startswith("pooler.")}
    return (
        _joined(theirs, _bert_names(shape))
        | {
            "embedding": theirs["embeddings.word_embeddings.weight"],
            "segments": theirs["embeddings.token_type_embeddings.weight"][:2].expand(2, -1),  # RoBERTa has one
            "stack.positions": theirs["embeddings.position_embeddings.weight"][-shape.positions :],
        }
    )


def renamed(theirs: Mapping[str, Tensor], shape: Architecture) -> dict[str, Tensor]:
    """An encoder-decoder's state in `transformers`, as ours."""
    ours = _joined(theirs, (_t5_names if shape.is_t5 else _bart_names)(shape))
    ours["embedding"] = ours.pop("embedding.weight")
    for stack in ("encoder", "decoder"):
        positions = ours.pop(f"{stack}.positions.weight")
        ours[f"{stack}.positions"] = positions if shape.is_t5 else positions[2:]  # BART never uses its first two
    if "final_logits_bias" in theirs:
        ours["head.bias"] = theirs["final_logits_bias"][0]
    return ours


def _joined(theirs: Mapping[str, Tensor], names: Iterable[tuple[str, list[str]]]) -> dict[str, Tensor]:
    """Projections that read the same input become one."""
    return {
        name + suffix: torch.cat([theirs[part + suffix] for part in parts])
        for name, parts in names
        for suffix in (".weight", ".bias")
        if parts[0] + suffix in theirs
    }


def _load(kind: str, backbone: str, **options: Any) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, kind).from_pretrained(backbone, **options)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise SetieError(f"cannot load the backbone {backbone} from a folder or the hub: {cause}") from None


def _bart_names(shape: Architecture) -> Iterator[tuple[str, list[str]]]:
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
    for stack, depth in (("encoder", shape.encoder_layers), ("decoder", shape.decoder_layers)):
        yield f"{stack}.positions", [f"model.{stack}.embed_positions"]
        yield f"{stack}.norm", [f"model.{stack}.layernorm_embedding"]
        for index in range(depth):
            for name, parts in layer.items():
                yield (
                    f"{stack}.layers.{index}.{name}",
                    [f"model.{stack}.layers.{int(index * 5 / (depth - 1))}.{part}" for part in parts],
                )


def _bert_names(shape: Architecture) -> Iterator[tuple[str, list[str]]]:
    yield "stack.norm", ["embeddings.LayerNorm"]
    layer = {
        "attention.project": ["attention.self.query", "attention.self.key", "attention.self.value"],
        "attention.output": ["attention.output.dense"],
        "attention_norm": ["attention.output.LayerNorm"],
        "feed_forward.project": ["intermediate.dense"],
        "feed_forward.output": ["output.dense"],
        "feed_forward_norm": ["output.LayerNorm"],
    }
    for index in range(shape.encoder_layers):
        for name, parts in layer.items():
            yield f"stack.layers.{index}.{name}", [f"encoder.layer.{index}.{part}" for part in parts]


def _t5_names(shape: Architecture) -> Iterator[tuple[str, list[str]]]:
    yield "embedding", ["shared"]
    if not shape.tied:
        yield "head", ["lm_head"]
    for stack, depth, last in (("encoder", shape.encoder_layers, 1), ("decoder", shape.decoder_layers, 2)):
        yield f"{stack}.positions", [f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"]
        yield f"{stack}.norm", [f"{stack}.final_layer_norm"]
        layer = {
            "attention.project": ["0.SelfAttention.q", "0.SelfAttention.k", "0.SelfAttention.v"],
            "attention.output": ["0.SelfAttention.o"],
            "attention_norm": ["0.layer_norm"],
            "feed_forward.project": [
                f"{last}.DenseReluDense.{part}" for part in (("wi_0", "wi_1") if shape.gated else ("wi",))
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
