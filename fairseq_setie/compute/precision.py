"""Linear layers for inference, with their weights cast and laid out once for the kernel that reads them."""

import logging
from copy import deepcopy

import torch
from torch import Tensor, nn

from ..errors import SetieError
from . import private_ops
from .kernels import Linear, cpu_has, gains_from_bf16, linear, rounded_up, suits_mkl

logger = logging.getLogger(__name__)

PRECISIONS = "fp32", "bf16", "int8"
HIGHEST_WITHOUT_VNNI = 64
"""A CPU without VNNI adds two int8 products in 16 bits, which a higher weight would overflow."""


class _Packed(nn.Module):
    """A frozen linear layer. It keeps the original parameters too, so that the model's state stays whole."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias

    def __deepcopy__(self, memo: object) -> _Packed:
        """oneDNN's tensors cannot be copied, and never change."""
        return self


class _Float(_Packed):
    def __init__(self, layer: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__(layer)
        weight, self.offsets = self.weight.data.to(dtype), None if self.bias is None else self.bias.data.to(dtype)
        packs = weight.is_cpu and private_ops.has_packed_weights(dtype)
        self.packed = private_ops.packed_weight(weight) if packs else weight

    def forward(self, x: Tensor, gelu: bool = False) -> Tensor:
        if self.packed.dtype == torch.float32 and suits_mkl(x):
            return linear(x, self.weight, self.bias, gelu)
        return linear(x.to(self.packed.dtype), self.packed, self.offsets, gelu)


class Int8Linear(_Packed):
    """Each row of the input has its own scale, so no row's result depends on the others."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__(layer)
        weight, scales = quantised(layer.weight, 127 if cpu_has("avx512_vnni") else HIGHEST_WITHOUT_VNNI)
        self.packed = private_ops.Int8Weight(weight, scales[:, 0])

    def forward(self, x: Tensor, gelu: bool = False) -> Tensor:
        levels, scales = quantised(x)
        y = self.packed.linear(rounded_up(levels))[: len(x)].mul_(scales)
        if self.bias is not None:
            y += self.bias
        return private_ops.gelu_(y) if gelu else y


def quantised(rows: Tensor, highest: int = 127) -> tuple[Tensor, Tensor]:
    """`rows` [N, width] in int8, up to ±`highest`, and the scales [N, 1] that restore them."""
    spare = rows.abs()
    scales = spare.amax(1, keepdim=True).clamp_(min=1e-12).div_(highest)
    return torch.div(rows, scales, out=spare).round_().to(torch.int8), scales


def multiplies_int8(device: torch.device) -> bool:
    return device.type == "cpu" and cpu_has("avx2")


def check_precision(precision: str, device: torch.device) -> None:
    """Raise `SetieError` unless the hardware of `device` can compute in `precision`."""
    if precision not in PRECISIONS:
        raise SetieError(f"the precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")
    if precision == "bf16" and not gains_from_bf16(device):
        raise SetieError(f"this {device.type} device does not multiply bf16 itself, so use the precision fp32")
    if precision == "int8" and not multiplies_int8(device):
        raise SetieError("the precision int8 needs a CPU with AVX2 as the device; use bf16 or fp32")


def freeze(model: nn.Module, precision: str) -> None:
    """Make `model`'s linear layers compute in `precision`. It can then be neither trained nor moved."""
    device = next(model.parameters()).device
    check_precision(precision, device)
    if precision == "int8" and not private_ops.has_int8():
        logger.warning("torch %s lacks the int8 kernels, so the model runs in fp32", torch.__version__)
        precision = "fp32"
    if precision == "fp32" and not (device.type == "cpu" and private_ops.has_packed_weights(torch.float32)):
        return
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    for name, layer in linear_layers(model, precision).items():
        model.set_submodule(name, Int8Linear(layer) if precision == "int8" else _Float(layer, dtype))


def frozen_copy(model: nn.Module, precision: str) -> nn.Module:
    """As `freeze`, but `model` stays as it is. The copy shares its parameters, and is stale once they change."""
    freeze(copy := deepcopy(model, {id(each): each for each in model.parameters()}), precision)
    return copy.eval()


def linear_layers(model: nn.Module, precision: str) -> dict[str, Linear]:
    """Those that can compute in `precision`, by name. Raises `SetieError` if there is none, and it is not fp32."""
    layers = {name: layer for name, layer in model.named_modules() if isinstance(layer, Linear)}
    if not layers and precision != "fp32":
        raise SetieError(f"the precision {precision} needs a BART, T5, BERT or RoBERTa backbone; use fp32")
    return layers
