"""The torch engine."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...compute.packing import moved
from . import Graph


class TorchEngine(nn.Module):
    """A model with a method for each of its graphs."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @torch.inference_mode()
    def run(self, graph: Graph, *inputs: Any) -> Sequence[Tensor]:
        device = self.device
        return getattr(self, graph.name)(*(moved(torch.as_tensor(each), device) for each in inputs))

    def fetch(self, output: Tensor) -> np.ndarray:
        return output.cpu().numpy()
