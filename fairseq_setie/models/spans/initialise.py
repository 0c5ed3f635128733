"""Starting a model from one that had another schema."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from .model import SpanModel

_BY_CLASS = {
    "proposer.spans.classes.": "tag ",
    "proposer.pairs.classes.": "link ",
    "attributes.by_value.": "value ",
    "attributes.by_word": "word ",
}
"""The modules whose weights have a row for each class, with the word that the symbols of those classes start with."""


@torch.no_grad()
def start_from(
    model: SpanModel, symbols: Sequence[str], weights: Mapping[str, Tensor], earlier_symbols: Sequence[str]
) -> None:
    """Load `weights`, which knew `earlier_symbols`. Classes that are new keep their first weights."""
    for name, value in model.state_dict().items():
        if name not in weights:  # the earlier model had no links, or no attributes
            continue
        group = next((group for module, group in _BY_CLASS.items() if name.startswith(module)), None)
        if group is None or name.endswith(".shared"):
            value.copy_(weights[name])
            continue
        ours, theirs = ([each for each in known if each.startswith(group)] for known in (symbols, earlier_symbols))
        for index, symbol in enumerate(ours):
            if symbol in theirs:
                value[index] = weights[name][theirs.index(symbol)]
