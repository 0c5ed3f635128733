"""The commands, when they are called inside a longer process."""

import gc
import logging
import os
import random
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from fairseq import checkpoint_utils
from tiny import run

import fairseq_setie
from fairseq_setie.plugin import progress
from fairseq_setie.training.process import as_command

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, torch has another OpenMP")


def state():
    loggers = map(logging.getLogger, [None, "fairseq_setie", "transformers", *progress._LOGGERS])
    return {
        "logging": [(each.level, list(each.handlers), each.propagate) for each in loggers],
        "python": (list(sys.argv), list(sys.path), list(warnings.filters), gc.get_threshold(), sys.stdout.errors),
        "random": (random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()),
        "bars": transformers.logging.is_progress_bar_enabled(),
        "fairseq": (checkpoint_utils.save_checkpoint, checkpoint_utils._torch_persistent_save),
    }


def test_training_leaves_the_process_as_it_was_and_the_next_run_alone(setie, records, bart):
    """The second run learns nothing, so it would save no best checkpoint if it had to beat the first."""

    def train(out, rate):
        files = "--train", "train.jsonl", "--valid", "valid.jsonl", "--backbone", bart, "--out", out, "--keep-work"
        flags = "--batch-size", 2, "--lr", rate, "--patience", 2, "--best-checkpoint-metric", "loss"
        return setie("train", *files, "--epochs", 2, "--", *flags)

    transformers.logging.set_verbosity_warning()
    transformers.logging.enable_progress_bar()
    before = state()
    assert train("first", 3e-3)[0] == 0
    assert state() == before
    assert train("second", 1e-9)[0] == 0
    assert Path("second.work/checkpoints/checkpoint_best.pt").is_file()


@pytest.fixture
def openmp_settings(monkeypatch):
    """OpenMP has none of its own, and prints those that it starts with."""
    for name in "GOMP_SPINCOUNT", "OMP_WAIT_POLICY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OMP_DISPLAY_ENV", "verbose")


@on_linux
def test_threads_spin_briefly_in_a_command(openmp_settings, records, bart, tmp_path):
    result = run(
        "setie", "prepare", "--train", tmp_path / "train.jsonl", "--backbone", bart, "--out", tmp_path / "data"
    )
    assert "GOMP_SPINCOUNT = '10000'" in result.stderr


@on_linux
def test_threads_spin_briefly_in_the_child_that_trains(openmp_settings, records, bart, capsys):
    fairseq_setie.train(records, out="model", backbone=bart, epochs=1)
    assert "GOMP_SPINCOUNT = '10000'" in capsys.readouterr().err


@pytest.mark.parametrize("own", [{}, {"GOMP_SPINCOUNT": "5"}, {"OMP_WAIT_POLICY": "active"}])
def test_a_users_own_way_of_waiting_stays(openmp_settings, monkeypatch, own):
    for name, value in own.items():
        monkeypatch.setenv(name, value)
    before = dict(os.environ)
    with as_command():
        assert (os.environ == before) == bool(own)
    assert os.environ == before
