"""What users stored with an earlier release still opens."""

import json
import shutil
from dataclasses import replace

import numpy as np
import onnx
import pytest
import safetensors.torch
import torch
from onnx_sample import filled
from tiny import ROOT, reviews, run

from fairseq_setie import Extractor, formats
from fairseq_setie.plugin.binarized import Prepared
from fairseq_setie.retrieval import Retriever

RELEASED = ROOT / "tests" / "released"
SET = ["--task", "set_extraction", "--arch", "setie", "--criterion", "set_loss"]
TAGGER = ["--task", "tagging", "--arch", "crf_tagger", "--criterion", "crf_focal"]
SAMPLES = {"1": ("bart", SET), "2/pointer": ("bart", SET), "2/tagger": ("bert", TAGGER)}
SAMPLES |= {"2/automodel": ("modernbert", SET), "3/spans": ("bert", SET)}
SAMPLES |= {"3/spans-attributes": ("bert", SET), "3/pointer-attributes": ("bart", SET)}
THRESHOLDS = dict.fromkeys(["3/spans", "3/spans-attributes", "3/pointer-attributes"], 0.02)
"""With seeded numbers for weights, those models are sure of little."""


def fill(folder):
    """Gives the checkpoint and the model in `folder` their numbers."""
    random = np.random.RandomState(0)
    state = torch.load(folder / "checkpoint.shapes")
    for part in state["model"], *state["last_optimizer_state"]["state"].values():
        for name, value in part.items():
            numbers = torch.from_numpy(random.normal(size=value.shape)).float()
            part[name] = numbers * 0.3 if part is state["model"] else numbers.abs()
    torch.save(state, folder / "checkpoint_last.pt")
    weights = {name.removeprefix("core."): value for name, value in state["model"].items() if name.startswith("core.")}
    safetensors.torch.save_file(weights, folder / "model" / "model.safetensors")
    shutil.copy(folder / "data" / "tokenizer.json", folder / "model")


@pytest.fixture(params=SAMPLES)
def sample(request):
    return request.param


@pytest.fixture
def stored(sample, tmp_path):
    folder = shutil.copytree(RELEASED / sample, tmp_path / "stored")
    fill(folder)
    return folder


def assert_same(records, expected):
    assert expected
    for found, wanted in zip(records, expected, strict=True):
        assert wanted.objects and list(map(str, found.objects)) == list(map(str, wanted.objects))
        assert [each.score for each in found.objects] == pytest.approx(
            [each.score for each in wanted.objects], abs=1e-3
        )


@pytest.mark.parametrize("name", ["model", "checkpoint_last.pt"])
def test_a_model_extracts_what_it_did(sample, stored, name):
    expected = list(formats.read(stored / "expected.jsonl"))
    assert_same(
        Extractor.load(stored / name, "cpu", beam=8, threshold=THRESHOLDS.get(sample)).extract(expected), expected
    )


@pytest.mark.parametrize("name", ["spans", "tagger"])
def test_an_onnx_export_extracts_what_it_did(name, tmp_path):
    folder = filled(name, tmp_path / "model")
    expected = list(formats.read(folder / "expected.jsonl"))
    assert_same(Extractor.load(folder, beam=8).extract(expected), expected)


def test_an_onnx_export_makes_no_object_of_a_lone_argument(tmp_path):
    """Only the last tag is likely, and it is an argument's. The sample's graph gives its pairs log-odds of -inf."""
    path = filled("spans", tmp_path / "model") / "setie-candidates.onnx"
    model = onnx.load(path, load_external_data=False)
    (bias,) = (each for each in model.graph.initializer if each.name.endswith("spans.classes.bias"))
    bias.raw_data = np.array([-30] * 6 + [5], "<f4").tobytes()
    onnx.save(model, path)
    assert [record.objects for record in Extractor.load(path.parent).extract(["a", "The soup was cold."])] == [(), ()]


def test_an_ensemble_extracts_what_it_did(tmp_path):
    folder = shutil.copytree(RELEASED / "ensemble-1", tmp_path / "ensemble")
    fill(member := shutil.copytree(RELEASED / "3" / "spans", tmp_path / "member"))
    for name in "member-1", "member-2":
        shutil.copytree(member / "model", folder / name)
    expected = list(formats.read(folder / "expected.jsonl"))
    assert_same(Extractor.load(folder, "cpu", beam=8, threshold=0.02).extract(expected), expected)


def test_the_data_holds_its_records_and_their_sources(sample):
    split = Prepared(RELEASED / sample / "data").split("valid")
    gold = [split.gold(index) for index in range(split.records)]
    assert [record.text for record in gold] == [record.text for record in reviews()[:3]]
    sources = [list(source.ids) for record in gold for source in split.config.windowing.sources(record)]
    assert [split.source(index) for index in range(split.sources)] == sources


def test_training_resumes_from_the_data_and_the_checkpoint(sample, stored, backbones, encoders):
    family, flags = SAMPLES[sample]
    manifest, backbone = stored / "data" / "setie-data.json", (backbones | encoders)[family]
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"backbone": backbone}))
    flags = ["--user-dir", "fairseq_setie", *flags, "--save-dir", stored, "--max-epoch", 2]
    assert "(epoch 2 @ 1 updates)" in run("fairseq-train", stored / "data", *flags).stdout
    assert torch.load(stored / "checkpoint_last.pt")["optimizer_history"][-1]["num_updates"] == 2


def test_an_index_gives_the_context_that_it_did(tmp_path):
    index = shutil.copytree(RELEASED / "index-1", tmp_path / "index")  # opening one writes a lock file
    expected = list(formats.read(RELEASED / "2" / "tagger" / "expected.jsonl"))
    retriever = Retriever(index, Prepared(RELEASED / "2" / "tagger" / "data").config.retrieval)
    found = retriever.retrieve([replace(record, context=None) for record in expected])
    assert len(retriever.index) == 5
    assert all(record.context for record in expected)
    assert [record.context for record in found] == [record.context for record in expected]
