import sys
from contextlib import redirect_stdout

import pytest
from tiny import annotated

from fairseq_setie import formats
from fairseq_setie.training import child
from fairseq_setie.training.process import as_command


@pytest.fixture
def records(tmp_path, monkeypatch):
    """Few enough to be learnt in seconds. They are also in train.jsonl and valid.jsonl, in the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    dishes = [
        annotated(f"The {dish} was cold.", ("relation", "NEG", ("aspect", dish), ("opinion", "cold")))
        for dish in ("soup", "tea")
    ]
    formats.write(dishes * 4, tmp_path / "train.jsonl")
    formats.write(dishes, tmp_path / "valid.jsonl")
    return dishes * 4


@pytest.fixture
def no_child(monkeypatch):
    """Does the work in this process, which has imported torch and fairseq already."""

    def call(function, argument):
        with as_command(), redirect_stdout(sys.stderr):
            function(argument)

    monkeypatch.setattr(child, "call", call)
