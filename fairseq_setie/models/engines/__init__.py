"""Engines: what computes a model's tensors in extraction, which is torch or ONNX Runtime.

A kind's `predict` cuts windows, searches and parses in Python and numpy. It leaves the rest to an engine, as calls of
its graphs. So only `pytorch` and `export` import torch.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np


class Graph(NamedTuple):
    """A method of a torch model that maps tensors to tensors, and that becomes one file of an ONNX export.

    Its name, inputs and outputs are part of the stored format, and a change to them raises `storage.onnx.VERSION`.
    """

    name: str
    inputs: Mapping[str, tuple[str | int, ...]]
    """Each one's dtype, and then its axes: a name for one that varies, or else its size."""
    outputs: tuple[str, ...]


class Engine(Protocol):
    def run(self, graph: Graph, *inputs: Any) -> Sequence[Any]:
        """The outputs, which stay on the device. An input is a numpy array, or an earlier output."""

    def fetch(self, output: Any) -> np.ndarray:
        """An output of `run`, in numpy."""
