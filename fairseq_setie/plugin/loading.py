"""Reading a checkpoint for generation, which has no use for the optimizer's half of it."""

import zipfile
from contextlib import AbstractContextManager
from typing import Any, BinaryIO
from unittest.mock import patch

import torch
from fairseq import checkpoint_utils

_fairseq_load, _torch_load = checkpoint_utils.load_model_ensemble_and_task, torch.load


def mapping_checkpoints() -> AbstractContextManager[object]:
    """Within the block, fairseq loads a model from a checkpoint that is mapped into memory, and so read only in part.

    A training run that resumes is left alone: its optimizer would keep the mapping of a file that it then overwrites.
    """
    return patch.object(checkpoint_utils, "load_model_ensemble_and_task", _load)


def _load(*arguments: Any, **options: Any) -> Any:
    with patch.object(torch, "load", _mapped):
        return _fairseq_load(*arguments, **options)


def _mapped(file: BinaryIO, **options: Any) -> Any:
    """fairseq passes an open file, and torch maps only a path."""
    return _torch_load(file.name, mmap=zipfile.is_zipfile(file.name), **options)
