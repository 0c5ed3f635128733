"""The ONNX Runtime engine."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import SetieError
from . import Graph

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or from version 1.29 on, it reports to Microsoft on Linux too
import onnxruntime

_FATAL = 4
"""The severity from which ONNX Runtime logs. It raises its errors too."""


class OnnxEngine:
    """Runs an export's graphs on the CPU. Raises `SetieError` if one of their `files` is missing or damaged."""

    def __init__(self, files: Mapping[str, Path], precision: str) -> None:
        self._sessions = {name: _session(path, precision) for name, path in files.items()}

    def run(self, graph: Graph, *inputs: Any) -> Sequence[np.ndarray]:
        return self._sessions[graph.name].run(graph.outputs, dict(zip(graph.inputs, inputs, strict=True)))

    def fetch(self, output: np.ndarray) -> np.ndarray:
        return output


def _session(path: Path, precision: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL
    # Ray and cluster schedulers give a worker its share of the cores in this variable. With 0 it takes them all.
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would slow all else
    # Packing copies the weights. In fp32 that takes a third of the start, and gains little on a batch.
    options.add_session_config_entry("session.disable_prepacking", str(int(precision == "fp32")))
    weights = path.with_name(f"{path.name}.data")
    try:
        # The hub's cache links the two files to different folders, which ONNX Runtime refuses from version 1.24 on.
        mapped = np.memmap(weights, mode="r")
        if weights.is_symlink() and hasattr(options, "add_external_initializers_from_files_in_memory"):
            options.add_external_initializers_from_files_in_memory([weights.name], [mapped], [len(mapped)])
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # those of ONNX Runtime have no base in common
        advice = "restore both from a copy, or export again"
        raise SetieError(f"{path} or {weights.name} is missing or damaged; {advice}\n{error}".strip()) from None
