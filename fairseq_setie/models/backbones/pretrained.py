"""Reading a backbone from `transformers`: its sizes, its tokenizer, and its weights under our names."""

from dataclasses import replace
from typing import Any

from torch import Tensor

from ...compute.hub import Pretrained
from ...errors import SetieError
from ...text.tokenizer import Specials, Tokenizer
from .architecture import ACTIVATIONS, Architecture
from .family import EncoderFamily, Family
from .table import FAMILIES, family_of

_SIZES = "family", "vocabulary", "width", "heads", "encoder_layers", "decoder_layers", "hidden_width"
"""The fields that must not change between preparing data and training on it."""


def describe(backbone: str, encoder: bool = False) -> tuple[Architecture, Tokenizer]:
    """The sizes and the tokenizer of `backbone`, which is a name on the Hugging Face hub or a folder.

    The sizes are those of a `Transformer`, or with `encoder` those of an `Encoder`. Raises `SetieError` if the
    backbone cannot be loaded, or cannot be that model.
    """
    source = Pretrained(backbone)
    architecture = _architecture(source, source.config(), encoder)
    return architecture, _tokenizer(source, family_of(architecture), architecture.vocabulary)


def weights(backbone: str, architecture: Architecture) -> dict[str, Tensor]:
    """The first weights of a `Transformer` of this `architecture`. They lack `head.weight` if the backbone does."""
    model = _model(source := Pretrained(backbone), architecture, encoder=False)
    ours = family_of(architecture).weights(model.state_dict(), architecture)
    if not architecture.tied and source.lacks_head(model):
        del ours["head.weight"]
    return ours


def encoder_weights(backbone: str, architecture: Architecture) -> dict[str, Tensor]:
    """The first weights of an `Encoder` of this `architecture`."""
    model, family = _model(Pretrained(backbone), architecture, encoder=True), family_of(architecture)
    assert isinstance(family, EncoderFamily)
    return family.encoder_weights(model.state_dict(), architecture)


def _architecture(source: Pretrained, config: Any, encoder: bool) -> Architecture:
    family = next((each for each in FAMILIES if each.matches(config)), None)
    if encoder and not isinstance(family, EncoderFamily):
        raise SetieError(f"this --target needs an encoder such as BERT as its backbone, not {config.model_type!r}")
    if family is None:
        raise SetieError(f"the backbone must be a BART, a T5, an mT5 or an encoder, not {config.model_type!r}")
    try:
        architecture = family.describe(config)
    except AttributeError as error:
        raise source.refusal(f"a {config.model_type!r} model is not supported, since it has no {error.name}") from None
    if architecture.activation not in ACTIVATIONS:
        raise source.refusal(f"its activation is {architecture.activation!r}, and not one of {', '.join(ACTIVATIONS)}")
    return architecture if encoder else family.with_decoder(architecture)


def _tokenizer(source: Pretrained, family: Family, rows: int) -> Tokenizer:
    """The backbone's tokenizer, if it suits an embedding of `rows`."""
    upstream = source.tokenizer()
    if not hasattr(upstream, "backend_tokenizer"):
        raise source.refusal(f"its {type(upstream).__name__} is not a fast tokenizer, so it gives no offsets")
    first, last = family.boundary_tokens
    bos, eos = getattr(upstream, f"{first}_token_id") if first else None, getattr(upstream, f"{last}_token_id")
    specials = Specials(bos, eos, upstream.pad_token_id, upstream.unk_token_id)
    if None in (specials.eos, specials.pad, specials.unk):
        raise source.refusal("its tokenizer lacks a token for the end, for padding or for the unknown")
    tokenizer = Tokenizer.from_backbone(upstream.backend_tokenizer.to_str(), specials, rows)
    if not tokenizer.fits(rows):
        raise source.refusal(f"its tokenizer has {tokenizer.size:,} tokens, and its embedding only {rows:,}")
    return tokenizer


def _model(source: Pretrained, architecture: Architecture, encoder: bool) -> Any:
    """The upstream model, if it is still the one that `architecture` describes."""
    family = family_of(architecture)
    model = source.model(family.auto_class, unused=family.optional_modules(architecture))
    now = _architecture(source, model.config, encoder)
    sizes = [size for size in _SIZES if size != "decoder_layers" or family.writes_text]  # an added decoder is ours
    if any(getattr(now, size) != getattr(architecture, size) for size in sizes):
        raise replace(source, way_out="Prepare the data again").refusal("it has changed since the data was prepared")
    return model
