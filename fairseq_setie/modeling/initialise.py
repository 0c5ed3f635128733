"""Giving a new model its first weights, from a backbone or from a model that had another schema."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from .heads import PointerHead
from .transformer import Transformer


@torch.no_grad()
def initialise(
    model: Transformer,
    weights: Mapping[str, Tensor],
    subwords: int,
    symbols: Mapping[str, Sequence[int]],
    earlier_symbols: Sequence[str] = (),
) -> None:
    """Load `weights`, which knew `earlier_symbols`. A new symbol starts as the mean of its description.

    A pointer head holds its symbols itself. A text target's follow the `subwords` of the vocabulary.
    """
    state = model.state_dict()
    tables: dict[str, int] = {name: subwords for name in ("embedding", "head.weight", "head.bias") if name in state}
    for name, value in state.items():
        if name in weights and name != "head.symbols":
            rows = tables.get(name, len(value)) if len(value) != len(weights[name]) else len(value)
            value.zero_()[:rows] = weights[name][:rows]

    for name, first in ({"head.symbols": 0} if isinstance(model.head, PointerHead) else tables).items():
        described = state["embedding" if name == "head.symbols" else name]
        for index, (symbol, description) in enumerate(symbols.items()):
            if symbol in earlier_symbols:
                state[name][first + index] = weights[name][first + earlier_symbols.index(symbol)]
            else:
                state[name][first + index] = described[list(description)].mean(0)
