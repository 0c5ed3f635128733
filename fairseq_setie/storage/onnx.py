"""A model folder whose network is in ONNX. Reading one needs no torch."""

import logging
from pathlib import Path

from ..errors import SetieError, undamaged
from ..io.files import MODEL_CONFIG
from ..models.config import ModelConfig
from ..models.engines import Engine, Graph
from .config import load_config, read_fields, save_config, versioned_part
from .models import Stored, is_folder

logger = logging.getLogger(__name__)

VERSION = 1
"""That of the graphs' inputs and outputs. The config beside them has a version of its own."""
PRECISIONS = "fp32", "int8"


def precision_of(path: Path) -> str | None:
    """That of an ONNX export, or None for any other model."""
    if not is_folder(path) or "onnx" not in (fields := read_fields(path / MODEL_CONFIG)):
        return None
    settings = versioned_part(fields, "onnx", path / MODEL_CONFIG)
    if not 1 <= settings["version"] <= VERSION:
        raise SetieError(
            f"{path} has ONNX graphs of version {settings['version']}, and this fairseq-setie runs those up to "
            f"version {VERSION}; upgrade fairseq-setie"
        )
    with undamaged(path / MODEL_CONFIG):
        if settings.get("precision") not in PRECISIONS:
            raise ValueError("the field onnx.precision has an impossible value")
    return settings["precision"]


def save(stored: Stored, folder: Path, precision: str = "fp32") -> None:
    """Export `stored` to `folder`, which must not exist."""
    graphs = _graphs(stored.config)

    from ..models.engines.export import export_graph, use_int8

    model = stored.model()
    if precision == "int8":
        use_int8(model)
    logger.info("tracing the model, which can take a minute or two")
    folder.mkdir()
    save_config(stored.config, folder / MODEL_CONFIG, stock=None, onnx={"version": VERSION, "precision": precision})
    for graph in graphs:
        export_graph(model, graph, _file(folder, graph))


def load(folder: Path, precision: str) -> tuple[ModelConfig, Engine]:
    """`precision` is from `precision_of`. Raises `SetieError` for a missing or damaged file."""
    from ..models.engines.onnx import OnnxEngine

    config, _ = load_config(folder / MODEL_CONFIG)
    return config, OnnxEngine({graph.name: _file(folder, graph) for graph in _graphs(config)}, precision)


def _graphs(config: ModelConfig) -> tuple[Graph, ...]:
    if not config.kind.graphs:
        raise SetieError(f"a {config.target_format} model cannot run on ONNX; only the targets spans and bio can")
    return config.kind.graphs


def _file(folder: Path, graph: Graph) -> Path:
    return folder / f"setie-{graph.name}.onnx"
