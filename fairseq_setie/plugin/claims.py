"""The outputs of fairseq's commands, under the lock and the overwrite rule of `setie`'s own."""

import atexit
import logging
from contextlib import ExitStack
from pathlib import Path

from fairseq.utils import split_paths
from omegaconf import DictConfig

from ..io.outputs import claimed, locked

logging.getLogger("filelock").setLevel(logging.INFO)  # fairseq-generate shows what any library logs

held = ExitStack()
"""What lasts as long as a command. fairseq does not say when one ends, so it is closed at exit, or by `launch`."""
atexit.register(held.close)


def claim_checkpoints(cfg: DictConfig) -> None:
    """Lock --save-dir for this run. The lock lies inside it, since the user may not be able to write its parent."""
    checkpoint = cfg.checkpoint
    if cfg.distributed_training.distributed_rank == 0 and not checkpoint.no_save:
        last = Path(checkpoint.save_dir) / f"checkpoint_last{checkpoint.checkpoint_suffix}.pt"
        held.enter_context(locked(last, "--save-dir"))


def claim_records(cfg: DictConfig) -> None:
    """Lock the file of --records, if the overwrite rule lets it be written."""
    if cfg.task.records:
        inputs = cfg.task.data, *split_paths(cfg.common_eval.path), cfg.task.index
        held.enter_context(claimed(Path(cfg.task.records), inputs, cfg.task.overwrite, option="--records"))
