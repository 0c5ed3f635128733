"""Torch's operations, where the CPU needs another way to run them fast."""

import re
import warnings

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..errors import SetieError
from .private_ops import fused_linear, has_fused_linear

_FEW_KEYS = 256
"""With more keys, the attention weights of every layer are too large to keep for the backward pass."""
_MANY_ROWS = 128
"""With fewer, reading the weights takes most of the time, and oneDNN's layout of them wins."""


class Linear(nn.Linear):
    """A linear layer that starts uninitialised, since its weights are always loaded."""

    def reset_parameters(self) -> None:
        pass

    def forward(self, x: Tensor, gelu: bool = False) -> Tensor:
        return linear(x, self.weight, self.bias, gelu)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None, with_gelu: bool = False) -> Tensor:
    """[rows, outputs] A linear layer on `x` [rows, inputs], with an optional GELU after it."""
    extracts_in_fp32 = x.is_cpu and x.dtype == torch.float32 and torch.is_inference_mode_enabled()
    if weight.is_mkldnn or (extracts_in_fp32 and not suits_mkl(x) and has_fused_linear()):
        return fused_linear(rounded_up(x), weight, bias, with_gelu)[: len(x)]
    y = F.linear(x, weight, bias)
    return gelu(y) if with_gelu else y


def suits_mkl(x: Tensor) -> bool:
    """Whether MKL, which torch calls for fp32, multiplies `x` faster than oneDNN. It leaves AMD's AVX-512 unused."""
    return x.is_cpu and len(x) >= _MANY_ROWS and cpu_has("avx2") and not cpu_has("avx512_f")


def rounded_up(x: Tensor) -> Tensor:
    """Pad the rows to one of eight sizes between powers of two, since oneDNN compiles a kernel for each shape."""
    spare = -len(x) % (1 << max(0, len(x).bit_length() - 4))
    return torch.cat([x, x[:spare]]) if spare else x


def gelu(x: Tensor) -> Tensor:
    """GELU, which extraction on a CPU computes by its formula.

    Torch's has oneDNN compile and keep a kernel for each shape. With new shapes in every batch, those fragment the
    heap, and a long-running process grows by gigabytes.
    """
    if not (x.is_cpu and torch.is_inference_mode_enabled()):
        return F.gelu(x)
    return (x.float() * 0.5**0.5).erf_().add_(1).mul_(x).mul_(0.5).to(x.dtype)


class GELU(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return gelu(x)


class Dropout(nn.Dropout):
    """Dropout with four 16-bit draws from each random number. On a CPU, torch's own takes a fifth of an update."""

    def forward(self, x: Tensor) -> Tensor:
        if not (x.is_cpu and self.training and self.p):
            return super().forward(x)
        numbers = torch.empty((x.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = numbers.view(torch.int16)[: x.numel()].view(x.shape)
        return x * (draws >= round(self.p * 2**16) - 2**15).to(x.dtype).div_(1 - self.p)


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, scale: float) -> Tensor:
    """Attention without two slow kernels: the CPU's for bf16, and cuDNN's, which plans anew for every shape.

    Extraction on a CPU attends in fp32, since bf16 would have oneDNN keep a kernel for each shape, as in `gelu`.
    """
    in_bf16 = queries.is_cpu and queries.dtype == torch.bfloat16 and not torch.is_inference_mode_enabled()
    if in_bf16 and keys.size(2) <= _FEW_KEYS:
        return ((queries * scale) @ keys.mT).add_(bias.to(queries.dtype)).softmax(-1) @ values
    if queries.is_cpu:
        with torch.autocast("cpu", enabled=False):
            mixed = F.scaled_dot_product_attention(queries.float(), keys.float(), values.float(), bias, scale=scale)
        return mixed.to(queries.dtype)
    with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        return F.scaled_dot_product_attention(queries, keys, values, bias.to(queries.dtype), scale=scale)


def dots(queries: Tensor, table: Tensor, cells: Tensor) -> Tensor:
    """[N, K] The product of each of `queries` [N, width] with the rows of `table` that its `cells` [N, K] name.

    The CPU reads those rows where they lie. Gathering them first would take several times as long.
    """
    if not queries.is_cpu or torch.is_grad_enabled() or cells.size(1) > len(table):
        return (F.embedding(cells, table) @ queries[:, :, None])[:, :, 0]
    starts, zeros = torch.arange(0, cells.numel() + 1, cells.size(1)), queries.new_zeros(cells.numel())
    wanted = torch.sparse_csr_tensor(starts, cells.flatten(), zeros, (len(cells), len(table)), check_invariants=False)
    return torch.sparse.sampled_addmm(wanted, queries, table.T).values().view(cells.shape)


with warnings.catch_warnings():  # torch warns once in a process that its sparse tensors are in beta
    warnings.simplefilter("ignore")
    torch.sparse_csr_tensor([0, 1], [0], [0.0], check_invariants=False)


def chosen_device(device: str | torch.device | None) -> str:
    """The name of `device`, or by default of the GPU if there is one. Raises `SetieError` if it is not here."""
    name = str(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    parts = re.fullmatch(r"([a-z]+)(?::(0|[1-9][0-9]*))?", name)
    try:
        backend = parts and torch.get_device_module(parts[1])
    except RuntimeError:
        backend = None
    if not parts or not backend:
        raise SetieError(f"there is no device {name!r}; name one as torch does, such as cpu, cuda or cuda:1")
    if not backend.is_available():
        raise SetieError(f"torch finds no {'GPU' if parts[1] == 'cuda' else parts[1]} here; use the device cpu")
    if parts[2] and int(parts[2]) >= (count := backend.device_count()):
        raise SetieError(f"there is no device {name}; the last one that torch finds here is {parts[1]}:{count - 1}")
    return name


def cpu_has(feature: str) -> bool:
    """Whether the CPU has the instructions that `torch.cpu.get_capabilities` calls `feature`."""
    return bool(torch.cpu.get_capabilities().get(feature))


def gains_from_bf16(device: torch.device) -> bool:
    """Whether the hardware multiplies bf16 itself. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and cpu_has("avx512_bf16")
