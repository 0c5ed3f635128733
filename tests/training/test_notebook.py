"""A real Jupyter kernel, which starts without torch."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient
from tiny import ROOT

STATE = """
import gc, logging, os, random, sys, warnings
import fairseq_setie

def state():
    found = [sys.argv, sys.path, os.environ.items(), logging.root.handlers, warnings.filters, gc.get_threshold()]
    found += [[logging.root.level, logging.getLogger("fairseq_setie").level, os.getcwd()], random.getstate()]
    if torch := sys.modules.get("torch"):
        found += [torch.get_rng_state().tolist(), [torch.get_num_threads(), torch.is_grad_enabled()]]
    return [list(each) for each in found]
"""
TRAIN = """
before = state()
extractor = fairseq_setie.train("train.jsonl", "valid.jsonl", out={out!r}, **options)
assert state()[: len(before)] == before and "fairseq" not in sys.modules
"""
COMMAND = """
from fairseq_setie import cli
before = state()
assert cli.main(["score", "valid.jsonl", "valid.jsonl"]) == 0 and state() == before
"""


def test_a_notebook_trains_twice_extracts_and_shows_a_record(records, bart, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    options = {"backbone": bart, "epochs": 2, "fairseq_flags": "--batch-size 2 --lr 3e-3 --cpu"}
    cells = [STATE, f"{options=}", TRAIN.format(out="first"), TRAIN.format(out="second")]
    cells += ["extractor.extract('The soup was cold.')[0]", COMMAND]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    *_, trained, shown, scored = NotebookClient(notebook, timeout=600, startup_timeout=600).execute().cells

    assert "epoch 2: valid P=" in "".join(output.text for output in trained.outputs)
    html = shown.outputs[0].data["text/html"]
    assert "soup" in html and "NEG" in html
    assert "F1=100.00" in scored.outputs[0].text
    assert Path("first/model.safetensors").read_bytes() == Path("second/model.safetensors").read_bytes()
