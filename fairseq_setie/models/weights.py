"""Giving a model its stored weights, and parts of it their own learning rates."""

from collections.abc import Iterable

import torch
from torch import Tensor


def fill(model: torch.nn.Module, weights: dict[str, Tensor]) -> None:
    """Give `model` these `weights` in its own precision. Raises `ValueError` unless their names and shapes are its."""
    needed, weights = model.state_dict(), dict(weights)
    for name in [name for name in needed if name in weights]:
        value = weights[name]
        if value.shape != needed[name].shape or value.is_floating_point() != needed[name].is_floating_point():
            found, wanted = (f"{list(each.shape)} in {each.dtype}" for each in (value, needed[name]))
            raise ValueError(f"its weight {name} is {found}, where its configuration and tokenizer need {wanted}")
        weights[name] = value.to(needed[name].dtype)
    missing, spare = torch.nn.Module.load_state_dict(model, weights, strict=False, assign=True)
    if missing:
        raise ValueError(f"its weights lack {missing[0]}")
    if spare:
        raise ValueError(f"its weights hold {spare[0]}, which its configuration has no place for")


def set_rate(parameters: Iterable[Tensor], rate: float) -> None:
    """Make `parameters` learn `rate` times as fast as the others, under the default optimizer."""
    for parameter in parameters:
        parameter.rate = rate  # type: ignore[attr-defined]
