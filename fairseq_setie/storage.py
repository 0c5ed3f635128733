"""Trained models on disk: fairseq's checkpoints, and exported folders."""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from .blueprint import TOKENIZER, Blueprint, undamaged
from .errors import SetieError
from .fields import check_fields
from .files import MODEL_CONFIG

BLUEPRINT = "blueprint"
"""Its key in a checkpoint's task state."""
WEIGHTS = "model.safetensors"


@dataclass
class Stored:
    blueprint: Blueprint
    weights: dict[str, Tensor]
    stock: dict[str, Any] | None
    """The options of a stock fairseq architecture, if the model is one."""
    origin: object = "the model"
    """What messages call it."""

    def model(self) -> Any:
        """The model, ready to decode. Raises `SetieError` unless the weights are exactly those that it needs."""
        model: torch.nn.Module
        with undamaged(self.origin):
            if self.stock is None:
                model = core = self.blueprint.tagger() if self.blueprint.tags else self.blueprint.transformer()
            else:
                from .plugin.stock import StockModel

                model = StockModel(self.stock, self.blueprint)
                core = model.core
            _fill(core, self.weights)
        return model.requires_grad_(False).eval()

    def save(self, folder: Path) -> None:
        folder.mkdir()
        self.blueprint.save(folder / MODEL_CONFIG, stock=self.stock)
        # A stock model may tie its weights, and safetensors stores no shared memory.
        weights = {name: value.clone() if self.stock else value for name, value in self.weights.items()}
        (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))


def _fill(model: torch.nn.Module, weights: dict[str, Tensor]) -> None:
    """Give `model` these `weights` in its own precision. Raises `ValueError` unless their names and shapes are its."""
    needed, weights = model.state_dict(), dict(weights)
    for name in [name for name in needed if name in weights]:
        value = weights[name]
        if value.shape != needed[name].shape or value.is_floating_point() != needed[name].is_floating_point():
            found, wanted = (f"{list(each.shape)} in {each.dtype}" for each in (value, needed[name]))
            raise ValueError(f"its weight {name} is {found}, where its configuration and tokenizer need {wanted}")
        weights[name] = value.to(needed[name].dtype)
    missing, spare = torch.nn.Module.load_state_dict(model, weights, strict=False, assign=True)
    if missing:
        raise ValueError(f"its weights lack {missing[0]}")
    if spare:
        raise ValueError(f"its weights hold {spare[0]}, which its configuration has no place for")


def find(model: str | Path) -> Path:
    """`model` itself, unless it reads `owner/name` and there is no folder `owner`: then a download from the hub."""
    if isinstance(model, Path) or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", model) or Path(model).parent.exists():
        return Path(model)
    import huggingface_hub

    try:
        return Path(huggingface_hub.snapshot_download(model, allow_patterns=[MODEL_CONFIG, TOKENIZER, WEIGHTS]))
    except Exception as error:  # those of its HTTP library have no base in common with its own
        raise SetieError(f"{model} is no folder or file here, and the hub has no such model to give") from error


def load(path: Path) -> Stored:
    """From an exported folder, or from a checkpoint. Neither runs any code."""
    with undamaged(path):  # such as a folder that may not be entered
        is_checkpoint, is_folder = path.is_file(), (path / MODEL_CONFIG).is_file()
    if is_checkpoint:
        return _load_checkpoint(path)
    if not is_folder:
        raise SetieError(f"{path} is neither a checkpoint nor a model folder from `setie train` or `setie export`")
    blueprint, config = Blueprint.load(path / MODEL_CONFIG)
    with undamaged(path / WEIGHTS):
        return Stored(blueprint, safetensors.torch.load_file(path / WEIGHTS), config["stock"], path)


def blueprint_in(task_state: dict[str, Any], checkpoint: object) -> Blueprint:
    if not isinstance(task_state, dict) or BLUEPRINT not in task_state:
        raise SetieError(f"{checkpoint} was not trained with --task set_extraction or tagging")
    return Blueprint.from_dict(task_state[BLUEPRINT], checkpoint)


def read_checkpoint(path: Path) -> tuple[Blueprint, dict[str, Any]]:
    """Its blueprint, and all that fairseq saved."""
    torch.serialization.add_safe_globals([argparse.Namespace])  # the options of a stock architecture
    try:
        state = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except (FileNotFoundError, PermissionError) as error:
        raise SetieError(f"{path} cannot be read: {error.strerror}") from None
    except Exception:  # a damaged pickle can raise any
        raise SetieError(f"{path} is no model: it is not a whole checkpoint, or would run code on loading") from None
    return blueprint_in(state.get("task_state", {}) if isinstance(state, dict) else {}, path), state


def _load_checkpoint(path: Path) -> Stored:
    blueprint, state = read_checkpoint(path)
    with undamaged(path):
        check_fields(state, {"model": dict[str, Any]})
        check_fields(state["task_state"], {"stock": dict[str, Any] | None}, "task_state.")
        core = {name.removeprefix("core."): value for name, value in state["model"].items() if name.startswith("core.")}
        if not core or not all(map(torch.is_tensor, core.values())):
            raise ValueError("the field model must hold tensors")
    return Stored(blueprint, core, state["task_state"]["stock"], path)
