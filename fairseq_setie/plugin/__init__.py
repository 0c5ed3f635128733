"""Everything that is registered with fairseq. These classes parse options, call the core and log."""

import argparse

import torch

import fairseq_setie_hook  # noqa: F401 (an editable install has not run it at start-up)

from . import criteria, generator, model, optimizer, tagging_model, task

__all__ = ["criteria", "generator", "model", "optimizer", "tagging_model", "task"]

# A stock architecture's checkpoint holds its options as a Namespace, which `torch.load` refuses by default.
torch.serialization.add_safe_globals([argparse.Namespace])
