"""Writing a graph of a torch model as ONNX."""

import logging
from pathlib import Path
from typing import Any

import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from ...compute.precision import linear_layers
from . import Graph
from .int8 import OnnxInt8

_OPSET = 20


class _Method(nn.Module):
    """A module whose `forward` is another's method."""

    def __init__(self, model: nn.Module, name: str) -> None:
        super().__init__()
        self.model, self.name = model, name

    def forward(self, *inputs: Tensor) -> Any:
        return getattr(self.model, self.name)(*inputs)


def use_int8(model: nn.Module) -> None:
    """Make `model` export with int8 linear layers. It can then no longer run on torch."""
    for name, layer in linear_layers(model, "int8").items():
        model.set_submodule(name, OnnxInt8(layer))


def export_graph(model: nn.Module, graph: Graph, path: Path) -> None:
    """Write `graph` to `path`, with its weights in a file beside it."""
    for name in "torch.onnx", "onnx_ir", "onnxscript":  # they warn of what they leave out, such as torchvision
        logging.getLogger(name).setLevel(logging.ERROR)
    examples, shapes = _examples(graph)
    # Given a module, `torch.onnx.export` would fix the size of an axis that it cannot keep variable, and not say so.
    traced = torch.export.export(_Method(model, graph.name).eval(), examples, dynamic_shapes=(shapes,))
    program = torch.onnx.export(
        traced, input_names=list(graph.inputs), output_names=graph.outputs, opset_version=_OPSET, verbose=False
    )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # each node has a stack trace, with this machine's paths
    program.save(path, external_data=True)


def _examples(graph: Graph) -> tuple[tuple[Tensor, ...], tuple[Any, ...]]:
    """Inputs to trace with, of which only the shapes count, and their variable axes."""
    examples, shapes, sizes = [], [], dict[str, int]()
    for dtype, *axes in graph.inputs.values():
        shape = [sizes.setdefault(axis, 11 + 2 * len(sizes)) if isinstance(axis, str) else axis for axis in axes]
        examples.append(torch.zeros(shape, dtype=getattr(torch, str(dtype))))
        shapes.append({at: torch.export.Dim.DYNAMIC for at, axis in enumerate(axes) if isinstance(axis, str)})
    return tuple(examples), tuple(shapes)
