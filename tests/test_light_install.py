"""The commands, with no package but those of `requirements-light.txt`. `scripts/test_light.sh` really installs them."""

import re

import pytest
from onnx_sample import filled
from tiny import ROOT, run

LIGHT = re.findall(r"(?m)^\w+", (ROOT / "requirements-light.txt").read_text())
SETIE = f"""
import os, sys
from importlib.metadata import packages_distributions

absent = packages_distributions().keys() - {{*{LIGHT}, "fairseq_setie"}}

class Light:
    def find_spec(name, *_):
        if name in absent:
            raise ModuleNotFoundError(name=name)
        assert name != "onnxruntime" or os.environ["ORT_DISABLE_TELEMETRY"] == "1"

sys.meta_path.insert(0, Light)
from fairseq_setie.cli import main
sys.exit(main())
"""


def setie(*arguments, ok=True):
    return run("python", "-c", SETIE, *arguments, ok=ok)


@pytest.mark.parametrize("name", ["spans", "tagger"])
def test_an_export_extracts_and_its_result_is_scored(name, tmp_path):
    model, found = filled(name, tmp_path / "model"), tmp_path / "found.jsonl"
    setie("extract", model, model / "expected.jsonl", "--out", found)
    assert "F1=100.00" in setie("score", model / "expected.jsonl", found).stdout.splitlines()[-1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("extract tests/released/3/spans/checkpoint.shapes README.md", "needs torch"),
        ("extract owner/name README.md", "needs huggingface_hub"),
        ("train --train examples/news/train.jsonl --target pointer --out {}", "needs (torch|fairseq)"),
    ],
)
def test_what_needs_the_full_install_says_so(command, message, tmp_path):
    error = setie(*(word.format(tmp_path / "out") for word in command.split()), ok=False).stderr
    assert re.search(f"{message}, which is not installed. The light install", error)
