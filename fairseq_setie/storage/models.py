"""Trained models on disk: fairseq's checkpoints, and exported folders. Only their weights need torch."""

import argparse
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import SetieError, undamaged
from ..io.files import MODEL_CONFIG
from ..models.config import ModelConfig
from ..models.table import stock_kind
from .config import TOKENIZER, config_from_dict, config_to_dict, load_config, read_fields, save_config
from .fields import check_fields

if TYPE_CHECKING:
    from torch import Tensor

_CONFIG_KEY = "blueprint"
"""The key of the config in a checkpoint's task state. Released checkpoints fix its spelling."""
WEIGHTS = "model.safetensors"
_WEIGHT_FILES = WEIGHTS, "setie-*.onnx", "setie-*.onnx.data"


@dataclass
class Stored:
    """A trained model's config and weights, as read from disk or about to be written."""

    config: ModelConfig
    weights: dict[str, Tensor]
    origin: object = "the model"
    """The model's name in error messages, usually its path."""

    def model(self) -> Any:
        """Build the network in evaluation mode. Raises `SetieError` if a weight is missing, extra or misshapen."""
        with undamaged(self.origin):
            return self.config.kind.load(self.config, self.weights).requires_grad_(False).eval()

    def save(self, folder: Path) -> None:
        """Export it to `folder`, which must not exist."""
        import safetensors.torch

        folder.mkdir()
        save_config(self.config, folder / MODEL_CONFIG, stock=self.config.kind.stock)
        uses = Counter(value.untyped_storage().data_ptr() for value in self.weights.values())
        weights = {  # a model may tie its weights, and safetensors stores no shared memory
            name: value.clone() if uses[value.untyped_storage().data_ptr()] > 1 else value
            for name, value in self.weights.items()
        }
        (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))


def find(model: str | Path, weights: bool = True) -> Path:
    """The local path of `model`. A string `owner/name` is downloaded from the hub, unless a folder `owner` exists."""
    if isinstance(model, Path) or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", model) or Path(model).parent.exists():
        return Path(model)
    import huggingface_hub

    files = [MODEL_CONFIG, TOKENIZER, *_WEIGHT_FILES * weights]
    try:
        patterns = [*files, *(f"member-*/{name}" for name in files)]
        return Path(huggingface_hub.snapshot_download(model, allow_patterns=patterns))
    except Exception as error:  # those of its HTTP library have no base in common with its own
        raise SetieError(f"{model} is no folder or file here, and the hub has no such model to give") from error


def is_folder(path: Path) -> bool:
    """Whether the model at `path` is an exported folder, and not a checkpoint. Raises `SetieError` if it is neither."""
    with undamaged(path):  # such as a folder that may not be entered
        is_checkpoint, has_config = path.is_file(), (path / MODEL_CONFIG).is_file()
    if not is_checkpoint and not has_config:
        raise SetieError(f"{path} is neither a checkpoint nor a model folder from `setie train` or `setie export`")
    return has_config


def is_ensemble(path: Path) -> bool:
    return is_folder(path) and "ensemble" in read_fields(path / MODEL_CONFIG)


def _read_folder(path: Path) -> tuple[ModelConfig, dict[str, Any]]:
    if is_ensemble(path):
        raise SetieError(
            f"{path} is an ensemble, and this needs one model; give one of its members, such as {path / 'member-1'}"
        )
    return load_config(path / MODEL_CONFIG)


def read_config(path: Path) -> ModelConfig:
    """The config of an exported folder or a checkpoint."""
    return (_read_folder(path) if is_folder(path) else read_checkpoint(path))[0]


def load(path: Path) -> Stored:
    """Read an exported folder or a checkpoint, without running any code from it."""
    if not is_folder(path):
        return _load_checkpoint(path)
    config, extras = _read_folder(path)
    if "onnx" in extras:
        raise SetieError(f"{path} is an ONNX export, which only extracts; give the model that it was exported from")

    import safetensors.torch

    config = _with_stock(config, extras["stock"])
    with undamaged(path / WEIGHTS):
        return Stored(config, safetensors.torch.load_file(path / WEIGHTS), path)


def task_state(config: ModelConfig) -> dict[str, Any]:
    """What a checkpoint stores of its model's config."""
    return {_CONFIG_KEY: config_to_dict(config), "stock": config.kind.stock}


def config_in(state: dict[str, Any], checkpoint: object) -> ModelConfig:
    """The inverse of `task_state`."""
    if not isinstance(state, dict) or _CONFIG_KEY not in state:
        raise SetieError(f"{checkpoint} was not trained with --task set_extraction or tagging")
    config = config_from_dict(state[_CONFIG_KEY], checkpoint)
    with undamaged(checkpoint):
        check_fields(state, {"stock": dict[str, Any] | None}, "task_state.")
    return _with_stock(config, state["stock"])


def _with_stock(config: ModelConfig, options: dict[str, Any] | None) -> ModelConfig:
    return config if options is None else replace(config, kind=stock_kind(options))


def read_checkpoint(path: Path) -> tuple[ModelConfig, dict[str, Any]]:
    """Return a checkpoint's model config, and the whole state that fairseq saved."""
    import torch

    torch.serialization.add_safe_globals([argparse.Namespace])  # the options of a stock architecture
    try:
        state = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except (FileNotFoundError, PermissionError) as error:
        raise SetieError(f"{path} cannot be read: {error.strerror}") from None
    except Exception:  # a damaged pickle can raise any
        raise SetieError(f"{path} is no model: it is not a whole checkpoint, or would run code on loading") from None
    return config_in(state.get("task_state", {}) if isinstance(state, dict) else {}, path), state


def _load_checkpoint(path: Path) -> Stored:
    import torch

    config, state = read_checkpoint(path)
    with undamaged(path):
        check_fields(state, {"model": dict[str, Any]})
        core = {name.removeprefix("core."): value for name, value in state["model"].items() if name.startswith("core.")}
        if not core or not all(map(torch.is_tensor, core.values())):
            raise ValueError("the field model must hold tensors")
    return Stored(config, core, path)
