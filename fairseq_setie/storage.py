"""Trained models on disk: fairseq's checkpoints, and exported folders."""

import argparse
import pickle
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from .blueprint import TOKENIZER, Blueprint
from .errors import SetieError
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

    def model(self) -> Any:
        """The model, ready to decode."""
        model: torch.nn.Module
        if self.stock is None:
            model = core = self.blueprint.tagger() if self.blueprint.tags else self.blueprint.transformer()
        else:
            from .plugin.stock import StockModel

            model = StockModel(self.stock, self.blueprint)
            core = model.core
        torch.nn.Module.load_state_dict(core, self.weights, assign=True)
        return model.requires_grad_(False).eval()

    def save(self, folder: Path) -> None:
        folder.mkdir()
        self.blueprint.save(folder / MODEL_CONFIG, stock=self.stock)
        # A stock model may tie its weights, and safetensors stores no shared memory.
        weights = {name: value.clone() if self.stock else value for name, value in self.weights.items()}
        (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))


def find(model: str | Path) -> Path:
    """`model` itself, unless it reads `owner/name` and there is no folder `owner`: then a download from the hub."""
    if isinstance(model, Path) or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", model) or Path(model).parent.exists():
        return Path(model)
    import huggingface_hub

    try:
        return Path(huggingface_hub.snapshot_download(model, allow_patterns=[MODEL_CONFIG, TOKENIZER, WEIGHTS]))
    except (OSError, ValueError) as error:
        raise SetieError(f"{model} is no folder or file here, and the hub has no such model to give") from error


def load(path: Path) -> Stored:
    """From an exported folder, or from a checkpoint. Neither runs any code."""
    if path.is_file():
        return _load_checkpoint(path)
    if not (path / MODEL_CONFIG).is_file():
        raise SetieError(f"{path} is neither a checkpoint nor a model folder from `setie train` or `setie export`")
    blueprint, config = Blueprint.load(path / MODEL_CONFIG)
    try:
        return Stored(blueprint, safetensors.torch.load_file(path / WEIGHTS), config["stock"])
    except safetensors.SafetensorError as error:
        raise SetieError(f"{path / WEIGHTS} is damaged: {error}") from None


def blueprint_in(task_state: dict[str, Any], checkpoint: object) -> Blueprint:
    if BLUEPRINT not in task_state:
        raise SetieError(f"{checkpoint} was not trained with --task set_extraction or tagging")
    return Blueprint.from_dict(task_state[BLUEPRINT], checkpoint)


def read_checkpoint(path: Path) -> tuple[Blueprint, dict[str, Any]]:
    """Its blueprint, and all that fairseq saved."""
    torch.serialization.add_safe_globals([argparse.Namespace])  # the options of a stock architecture
    try:
        state = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except (pickle.UnpicklingError, RuntimeError):
        raise SetieError(f"{path} is no model: it is not a whole checkpoint, or would run code on loading") from None
    return blueprint_in(state.get("task_state", {}) if isinstance(state, dict) else {}, path), state


def _load_checkpoint(path: Path) -> Stored:
    blueprint, state = read_checkpoint(path)
    weights = {name.removeprefix("core."): value for name, value in state["model"].items() if name.startswith("core.")}
    return Stored(blueprint, weights, state["task_state"]["stock"])
