"""Giving a new model its first weights, from a backbone or from a model that had another schema."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from ...errors import SetieError
from .heads import PointerHead
from .transformer import Transformer

_NEW = "head.mlp.", "head.bias", ".cross_norm."
"""The weights that some backbones do not have, and that the model gives first values itself."""


@torch.no_grad()
def initialise(
    model: Transformer,
    weights: Mapping[str, Tensor],
    vocabulary: int,
    symbols: Mapping[str, Sequence[int]],
    earlier_symbols: Sequence[str] = (),
) -> None:
    """Load `weights`, which knew `earlier_symbols`. A new symbol starts as the mean of its description.

    A pointer head holds its symbols itself. A text target's come after the tokenizer's `vocabulary` ids.
    Raises `SetieError` if a weight is missing or has another shape.
    """
    state = model.state_dict()
    tables: dict[str, int] = {name: vocabulary for name in ("embedding", "head.weight", "head.bias") if name in state}
    for name, value in state.items():
        if name == "head.symbols" or (name not in weights and any(part in name for part in _NEW)):
            continue
        if name not in weights:
            raise SetieError(f"the backbone has no trained weights for {name}; choose another --backbone")
        given, first = weights[name], 1 if name in tables else 0
        if given.shape[first:] != value.shape[first:]:
            raise SetieError(
                f"the first weights of {name} have the shape {list(given.shape)}, and this data needs "
                f"{list(value.shape)}; prepare it again with the backbone that they came from"
            )
        if given.shape == value.shape:
            value.copy_(given)
            continue
        rows = min(vocabulary, len(given))
        value.zero_()[:rows] = given[:rows]
        if name in tables and rows < vocabulary:  # special tokens that the backbone never embedded
            value[rows:vocabulary] = given.mean(0)

    head = model.head
    for name, first in ({"head.symbols": 0} if isinstance(head, PointerHead) else tables).items():
        for index, (symbol, description) in enumerate(symbols.items()):
            if symbol in earlier_symbols:
                state[name][first + index] = weights[name][first + earlier_symbols.index(symbol)]
            elif isinstance(head, PointerHead):
                state[name][first + index] = head.widened(model.token_embedding[list(description)].mean(0))
            else:
                state[name][first + index] = state[name][list(description)].mean(0)
