"""Every private operation of torch that the project uses. Any release of torch may drop or change them.

So each is probed when it is first needed: it must run, and agree with plain torch on a small input. A caller asks
the `has_…` function first, and uses plain torch if that is false.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cache, wraps
from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor

logger = logging.getLogger(__name__)

_Comparisons = Iterator[tuple[Tensor, Tensor]]
"""Results of a private operation, each with that of plain torch."""
_USUAL_ROWS = 128
"""oneDNN chooses the layout of a weight for this number of input rows."""


def fused_linear(x: Tensor, weight: Tensor, bias: Tensor | None, gelu: bool) -> Tensor:
    """[rows, outputs] oneDNN's linear layer, with an optional GELU. `weight` may come from `packed_weight`."""
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "gelu" if gelu else "none", [], "none")


def packed_weight(weight: Tensor) -> Tensor:
    """`weight` in the layout that `fused_linear` reads fastest."""
    return torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)


class Int8Weight:
    """The int8 `levels` [outputs, inputs] of a weight and their `scales` [outputs], laid out for oneDNN."""

    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        self.packed = torch.ops.onednn.qlinear_prepack(levels, [_USUAL_ROWS, levels.size(1)])
        self.scales, self.zeros = scales, torch.zeros(1, dtype=torch.long)

    def linear(self, levels: Tensor) -> Tensor:
        """[rows, outputs] The fp32 product with the int8 `levels` [rows, inputs], which it overwrites."""
        unsigned = levels.view(torch.uint8).bitwise_xor_(128)  # signed input gets a far slower kernel
        return torch.ops.onednn.qlinear_pointwise.default(
            unsigned, 1.0, 128, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )


def gelu_(x: Tensor) -> Tensor:
    """GELU in place. `has_int8` covers it."""
    return torch.ops.aten.gelu_(x)


def lerp_all_(tensors: Sequence[Tensor], ends: Sequence[Tensor], weight: float) -> None:
    """Move each of `tensors` a share `weight` of the way to its end, in one call if torch can."""
    if _has_foreach_lerp():
        torch._foreach_lerp_(tuple(tensors), tuple(ends), weight)
    else:
        for tensor, end in zip(tensors, ends, strict=True):
            tensor.lerp_(end, weight)


def _probe[**Arguments](compare: Callable[Arguments, _Comparisons]) -> Callable[Arguments, bool]:
    """Turn `compare` into a cached test of whether it runs, and whether each pair that it yields agrees."""

    @wraps(compare)
    def works(*arguments: Arguments.args, **options: Arguments.kwargs) -> bool:
        try:
            with torch.device("cpu"), torch.inference_mode(), torch.autocast("cpu", enabled=False):
                for actual, expected in compare(*arguments, **options):
                    tolerance = 0.02 if expected.dtype == torch.bfloat16 else 1e-5
                    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
                        raise ValueError("its result has another shape or type")
                    if not torch.allclose(actual, expected, rtol=tolerance, atol=tolerance):
                        raise ValueError("its result has other values")
        except Exception as error:  # an operation that has changed can raise any
            logger.info("plain torch replaces a private operation, since %s failed: %s", compare.__name__, error)
            return False
        return True

    return cache(works)  # type: ignore[return-value]


def _sample(rows: int, columns: int) -> Tensor:
    """Whole numbers from -8 to 8 in fp32. Drawing random ones would change what a seeded run draws next."""
    return (torch.arange(rows * columns) * 7 % 17 - 8).view(rows, columns).float()


def _linear_comparisons(dtype: torch.dtype, prepare: Callable[[Tensor], Tensor]) -> _Comparisons:
    x, weight, biases = (_sample(*size) / 8 for size in ((3, 32), (16, 32), (1, 16)))  # exact in bf16
    for with_bias, gelu in product((False, True), repeat=2):
        expected = F.linear(x, weight, biases[0] if with_bias else None)
        actual = fused_linear(x.to(dtype), prepare(weight.to(dtype)), biases[0].to(dtype) if with_bias else None, gelu)
        yield actual, (F.gelu(expected) if gelu else expected).to(dtype)


@_probe
def has_fused_linear() -> _Comparisons:
    """Whether `fused_linear` works on a plain fp32 weight."""
    return _linear_comparisons(torch.float32, lambda weight: weight)


@_probe
def has_packed_weights(dtype: torch.dtype) -> _Comparisons:
    """Whether `packed_weight`, and `fused_linear` on its result, work in `dtype`."""
    return _linear_comparisons(dtype, packed_weight)


@_probe
def has_int8() -> _Comparisons:
    """Whether `Int8Weight` and `gelu_` work. They are exact for large levels only on a CPU with VNNI."""
    x, weight, scales = _sample(3, 32), _sample(16, 32), torch.arange(1, 17).float() / 1024
    expected = F.linear(x, weight) * scales
    yield Int8Weight(weight.to(torch.int8), scales).linear(x.to(torch.int8)), expected
    yield gelu_(expected.clone()), F.gelu(expected)


@_probe
def _has_foreach_lerp() -> _Comparisons:
    start, end = _sample(2, 3)
    torch._foreach_lerp_((moved := start.clone(),), (end,), 0.25)
    yield moved, start.lerp(end, 0.25)
