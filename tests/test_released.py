"""What users stored with an earlier release still opens."""

import json
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch
from tiny import ROOT, run

from fairseq_setie import Extractor, formats

PLUGIN = ["--user-dir", "fairseq_setie", "--task", "set_extraction"]


def fill(folder):
    """Gives the checkpoint and the model in `folder` their numbers."""
    random = np.random.RandomState(0)
    state = torch.load(folder / "checkpoint.shapes")
    for part in state["model"], *state["last_optimizer_state"]["state"].values():
        for name, value in part.items():
            numbers = torch.from_numpy(random.normal(size=value.shape)).float()
            part[name] = numbers * 0.3 if part is state["model"] else numbers.abs()
    torch.save(state, folder / "checkpoint_last.pt")
    weights = {name.removeprefix("core."): value for name, value in state["model"].items()}
    safetensors.torch.save_file(weights, folder / "model" / "model.safetensors")
    shutil.copy(folder / "data" / "tokenizer.json", folder / "model")


@pytest.fixture(params=["1"])
def stored(request, tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "released" / request.param, tmp_path / "stored")
    fill(folder)
    return folder


def assert_same(records, expected):
    for found, wanted in zip(records, expected, strict=True):
        assert wanted.objects and list(map(str, found.objects)) == list(map(str, wanted.objects))
        assert [each.score for each in found.objects] == pytest.approx(
            [each.score for each in wanted.objects], abs=1e-3
        )


@pytest.mark.parametrize("name", ["model", "checkpoint_last.pt"])
def test_a_model_extracts_what_it_did(stored, name):
    expected = list(formats.read(stored / "expected.jsonl"))
    assert_same(Extractor.load(stored / name, "cpu", beam=8).extract(expected), expected)


def test_training_resumes_from_the_data_and_the_checkpoint(stored, bart):
    manifest = stored / "data" / "setie-data.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"backbone": bart}))
    flags = ["--arch", "setie", "--criterion", "set_loss", "--save-dir", stored, "--max-epoch", 2]
    assert "(epoch 2 @ 1 updates)" in run("fairseq-train", stored / "data", *PLUGIN, *flags).stdout
    assert torch.load(stored / "checkpoint_last.pt")["optimizer_history"][-1]["num_updates"] == 2
