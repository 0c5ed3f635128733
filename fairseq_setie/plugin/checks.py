"""Checks of a run's data, checkpoints and disk, for faults that would otherwise show late or not at all."""

import logging
import shutil
from pathlib import Path

from omegaconf import DictConfig
from torch import nn

from .. import storage
from ..errors import SetieError
from ..models.config import ModelConfig
from ..schema import Schema

logger = logging.getLogger(__name__)


def right_task(config: ModelConfig, task: str, owner: str) -> None:
    """Refuse a --task that does not suit the target of `owner`, which is a data folder or a checkpoint."""
    if task != (needed := config.kind.fairseq.task):
        raise SetieError(f"{owner} has the target {config.target_format}, which needs --task {needed}")


def same_ids(*configs: ModelConfig) -> bool:
    """Whether every source id and target id has the same meaning in all of `configs`."""
    return len({(each.target_format, *each.target.symbols, each.architecture) for each in configs}) == 1


def earlier_checkpoint(cfg: DictConfig, config: ModelConfig) -> None:
    """Refuse to resume from a checkpoint whose ids stood for other labels. fairseq checks only the shapes."""
    last = Path(cfg.save_dir) / "checkpoint_last.pt"
    resumed = last if cfg.restore_file == last.name else Path(cfg.restore_file)
    if path := resumed if resumed.is_file() else cfg.finetune_from_model:
        earlier = storage.load(Path(path)).config
        if not same_ids(earlier, config):
            raise SetieError(
                f"{path} was trained with another schema, target or backbone than this data has; "
                "choose another --save-dir. --arch setie can begin from its weights with --start-from"
            )


def disk_space(cfg: DictConfig, model: nn.Module) -> None:
    """Refuse a disk without room for three checkpoints: the best, the last, and one that is being written.

    Each holds the weights and AdamW's two moments.
    """
    folder = Path(cfg.save_dir)
    if cfg.no_save or not folder.is_dir():
        return
    size = sum(each.nbytes * (3 if each.requires_grad else 1) for each in model.parameters())
    needed, free = size * max(1, 3 - len(list(folder.glob("*.pt")))), shutil.disk_usage(folder).free
    if free < needed:
        raise SetieError(
            f"checkpoints need {needed / 1e9:.1f} GB, and the disk of {folder} has {free / 1e9:.1f} GB free; "
            "make room, or save to another disk"
        )


def same_labels(model: Schema, data: Schema, folder: str) -> None:
    """Refuse data that shares no label with the model, and warn of each label that the model lacks."""
    known, needed = ({label for kind in each.kinds for label in each.labels(kind)} for each in (model, data))
    if not known & needed:
        raise SetieError(
            f"the checkpoint knows the labels {', '.join(sorted(known))}, and {folder} has none of them; "
            "give the data folder that it was trained on"
        )
    if needed - known:
        logger.warning("the checkpoint cannot find these labels of %s: %s", folder, ", ".join(sorted(needed - known)))
