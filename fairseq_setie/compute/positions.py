"""Where an encoder of `transformers` starts counting its positions."""

from typing import Any

_COUNTING_AFTER_PADDING = (
    "camembert",
    "data2vec-text",
    "esm",
    "ibert",
    "longformer",
    "luke",
    "roberta",
    "roberta-prelayernorm",
    "xlm-roberta",
    "xlm-roberta-xl",
    "xmod",
)
"""The types of model whose first position is `pad_token_id + 1`."""


def unused_positions(config: Any) -> int:
    """How many of an encoder's learnt positions come before the first token's. For an unknown type, at most."""
    if config.model_type in _COUNTING_AFTER_PADDING:
        return (config.pad_token_id or 0) + 1
    return 0 if config.model_type == "bert" else 2
