"""Linear layers that export as ONNX Runtime's int8 product."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.onnx.ops import symbolic

from ...compute.precision import HIGHEST_WITHOUT_VNNI, quantised


class OnnxInt8(nn.Module):
    """It can only be exported. Each row of the input has its own scale, so no row's result depends on the others."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        levels, scales = quantised(layer.weight, HIGHEST_WITHOUT_VNNI)
        self.levels, self.scales, self.bias = nn.Buffer(levels.T.contiguous()), nn.Buffer(scales[:, 0]), layer.bias
        self.step, self.zero = nn.Buffer(torch.tensor(1 / 127)), nn.Buffer(torch.tensor(128, dtype=torch.uint8))

    def forward(self, x: Tensor, gelu: bool = False) -> Tensor:
        peaks = x.abs().amax(1, keepdim=True).clamp(min=1e-12)
        rounded = symbolic("QuantizeLinear", (x / peaks, self.step, self.zero), dtype=torch.uint8, shape=x.shape)
        y = peaks * symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (rounded, self.levels, self.step, self.scales, self.zero),
            dtype=torch.float32,
            shape=(x.size(0), len(self.scales)),
            version=1,
        )
        y = y if self.bias is None else y + self.bias
        return F.gelu(y) if gelu else y
