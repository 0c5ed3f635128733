"""Writing checkpoints: reporting a save that failed, and finishing one that a kill cut short."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils
from omegaconf import DictConfig

from .. import storage
from ..io.outputs import replacing

_fairseq_write, _fairseq_save = checkpoint_utils._torch_persistent_save, checkpoint_utils.save_checkpoint


@contextmanager
def reporting_failed_saves() -> Iterator[None]:
    """Within the block, a checkpoint that cannot be written stops the run with its cause.

    fairseq has no extension point for this. It would try again into the half-written file, and log a traceback.
    """
    checkpoint_utils._torch_persistent_save, checkpoint_utils.save_checkpoint = torch.save, _save
    try:
        yield
    finally:
        checkpoint_utils._torch_persistent_save, checkpoint_utils.save_checkpoint = _fairseq_write, _fairseq_save


def _save(cfg: DictConfig, *arguments: Any) -> Any:
    try:
        return _fairseq_save(cfg, *arguments)
    except (OSError, RuntimeError) as error:
        cause = error if isinstance(error, OSError) else error.__context__  # torch fails again as it closes the file
        if not isinstance(cause, OSError):
            raise
        raise SystemExit(
            f"cannot write a checkpoint in {cfg.save_dir}: {cause.strerror}; "
            "once that is mended, the same command resumes from the last one"
        ) from None


def finish_saving(cfg: DictConfig) -> None:
    """Copy the newest checkpoint to `best` and `last` again, if a kill cut those copies short.

    fairseq writes only a checkpoint's first name atomically. The first process copies, while the others wait.
    """
    together = torch.distributed.is_available() and torch.distributed.is_initialized()
    if not together or torch.distributed.get_rank() == 0:
        _copy_newest(cfg)
    if together:
        torch.distributed.barrier()


def _copy_newest(cfg: DictConfig) -> None:
    folder, ending = Path(cfg.save_dir), f"{cfg.checkpoint_suffix}.pt"
    name = rf"checkpoint(_best|_last|[\d_]+|\.best_.+){re.escape(ending)}"
    for path in list(folder.glob("*")):
        if re.fullmatch(rf"{name}\.tmp|\.{name}\.partial", path.name):
            path.unlink()
    best, last = folder / f"checkpoint_best{ending}", folder / f"checkpoint_last{ending}"
    saved = [path for path in folder.glob("*") if re.fullmatch(name, path.name)]
    whole = sorted(filter(zipfile.is_zipfile, saved), key=lambda path: (path.stat().st_mtime_ns, path == last))
    if not whole or (newest := whole[-1]) == last or cfg.no_last_checkpoints:
        return
    updates, is_best = _progress(newest)
    if last in whole and updates <= _progress(last)[0]:
        return
    cut = {path for path in saved if path not in whole and path.stat().st_mtime_ns >= newest.stat().st_mtime_ns}
    for path in [*(cut | ({best} if is_best else set())) - {newest, last}, last]:
        with replacing(path) as scratch:
            shutil.copyfile(newest, scratch)


def _progress(checkpoint: Path) -> tuple[int, bool]:
    """The checkpoint's number of updates, and whether it was the best so far."""
    _, state = storage.read_checkpoint(checkpoint)
    score, best = state["extra_state"]["val_loss"], state["extra_state"].get("best")
    return state["optimizer_history"][-1]["num_updates"], score is not None and score == best
