"""The `spans` target through the real commands, on a tiny encoder."""

import json
import re
import shutil
from pathlib import Path

import pytest
import torch
from fairseq import checkpoint_utils
from tiny import DEVICES, ROOT, run

from fairseq_setie import formats, storage
from fairseq_setie.compute import precision
from fairseq_setie.models.spans.kind import SpansKind
from fairseq_setie.models.spans.model import SpanModel
from fairseq_setie.plugin.binarized import Prepared
from fairseq_setie.plugin.datasets import SourceDataset
from fairseq_setie.plugin.loading import mapping_checkpoints
from fairseq_setie.targets.rules import broken

PLUGIN = ["--user-dir", "fairseq_setie", "--task", "set_extraction"]
NEWS = ROOT / "examples" / "news"


def train(data, folder, *flags, criterion="set_loss", **options):
    flags = ["--arch", "setie", "--criterion", criterion, "--save-dir", folder, "--log-format", "json", *flags]
    return run("fairseq-train", data, *PLUGIN, *flags, **options)


def f1(printed):
    return float(re.search(r"P=[\d.]+ R=[\d.]+ F1=([\d.]+) relation\|", printed.splitlines()[-1])[1])


@pytest.fixture(scope="module")
def splits(tmp_path_factory):
    """Entities and relations without offsets. Validation has the training records, and a few more."""
    folder, lines = tmp_path_factory.mktemp("news"), (NEWS / "train.jsonl").read_text("utf-8").splitlines(True)
    for name, count in ("train", 16), ("valid", 20):
        (folder / name).write_text("".join(lines[:count]), "utf-8")
    return folder / "train", folder / "valid"


@pytest.fixture(scope="module")
def data(splits, bert, tmp_path_factory):
    files = ["--train", splits[0], "--valid", splits[1], "--schema", NEWS / "schema.json"]
    run("setie", "prepare", *files, "--backbone", bert, "--out", folder := tmp_path_factory.mktemp("data"))
    return folder


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoints")
    result = train(data, folder, "--lr", 5e-4, "--validate-interval", 15, "--save-interval", 15)
    return folder / "checkpoint_best.pt", [json.loads(line) for line in re.findall(r"\| valid \| (.*)", result.stdout)]


def test_validation_generate_extract_and_score_agree(data, trained, splits, setie, tmp_path):
    checkpoint, validations = trained
    best = max(validations, key=lambda line: float(line["valid_f1"]))
    assert 50 < float(best["valid_f1"]) < 100
    assert float(best["valid_recall"]) <= float(best["valid_candidate_recall"]) <= 100

    flags = ["--path", checkpoint, "--gen-subset", "valid", "--nbest", 2, "--records", tmp_path / "generated.jsonl"]
    scores = [f1(run("fairseq-generate", data, *PLUGIN, *flags).stdout)]
    setie("export", checkpoint, tmp_path / "model")
    setie("extract", tmp_path / "model", splits[1], "--format", "jsonl", "--out", tmp_path / "extracted.jsonl")
    for name in "generated.jsonl", "extracted.jsonl":
        scores.append(f1(setie("score", splits[1], tmp_path / name, "--schema", NEWS / "schema.json")[1]))
    assert scores == [float(best["valid_f1"])] * 3

    schema = storage.load(checkpoint).config.schema
    assert "free-relation-arguments" in schema.forbid
    assert not any(broken(each.objects, schema, schema.forbid) for each in formats.read(tmp_path / "extracted.jsonl"))


@pytest.mark.parametrize("flag", ["auto", "fp32"])
def test_validation_decodes_in_the_precision_of_extraction(trained, splits, bert, setie, tmp_path, monkeypatch, flag):
    used, run_graph = [], SpanModel.run

    def recording(model, *inputs):
        used.append(getattr(model.encoder.layers[0].feed_forward.project, "packed", torch.empty(0)).dtype)
        return run_graph(model, *inputs)

    monkeypatch.setattr(SpansKind, "precision", lambda *_: "bf16")
    monkeypatch.setattr(precision, "gains_from_bf16", lambda _: True)
    monkeypatch.setattr(SpanModel, "run", recording)
    files = ["--train", splits[0], "--valid", splits[1], "--schema", NEWS / "schema.json", "--out", tmp_path / "m"]
    flags = "--start-from", trained[0], "--precision", flag
    _, printed, log = setie("train", *files, "--backbone", bert, "--epochs", 1, "--", *flags)
    assert (used[0], used[-1]) == (torch.bfloat16 if flag == "auto" else torch.float32, torch.bfloat16)
    assert f1(printed) > 50 and (flag == "fp32" or f"F1={f1(printed):.2f} (the candidates" in log)


def test_generation_takes_a_precision(data, trained):
    flags = "--path", trained[0], "--gen-subset", "valid", "--precision", "fp32"
    assert f1(run("fairseq-generate", data, *PLUGIN, *flags).stdout) == max(float(x["valid_f1"]) for x in trained[1])


def test_generation_loads_only_the_mean_and_keeps_no_hold_on_the_file(trained, tmp_path):
    expected, path = storage.load(trained[0]).weights, shutil.copy(trained[0], tmp_path)
    with mapping_checkpoints():
        (model,), _ = checkpoint_utils.load_model_ensemble([path])
    Path(path).write_bytes(bytes(Path(path).stat().st_size))
    torch.testing.assert_close(model.state_dict(), {f"core.{name}": value for name, value in expected.items()})


def test_training_reads_the_stored_orderings(data):
    split = Prepared(data).split("train")
    ordered = SourceDataset(split, seed=1).ordered(range(split.sources))
    assert [orderings for _, orderings in ordered] == [split.orderings(index) for index in range(split.sources)]
    assert max(len(orderings) for _, orderings in ordered) == 6


def test_orderings_prints_the_shares(trained, splits, setie):
    status, printed, _ = setie("orderings", trained[0], splits[0])
    sums = [sum(map(float, line.split("\t")[1:])) for line in printed.splitlines()]
    assert status == 0 and len(sums) > 8 and sums == pytest.approx([1] * len(sums), abs=0.01)


def test_the_scores_alone_leave_the_generator_without_effect(data, tmp_path):
    train(data, tmp_path, "--generator-weight", 0, "--loss", "uniform", "--typos", 0.2, "--max-epoch", 1)
    weights = storage.load(tmp_path / "checkpoint_last.pt").weights
    assert not any(weights[f"generator.{name}"].any() for name in ("aligned", "crossed", "query.weight"))
    assert weights["proposer.spans.classes.shared"].any()


def test_start_from_takes_the_target_of_its_model_and_seq2set_tunes_it(trained, splits, bert, tmp_path):
    flags = ["--criterion", "seq2set", "--reward-shaping", "--start-from", trained[0], "--lr", 1e-5]
    files = ["--train", splits[1], "--valid", splits[1], "--schema", NEWS / "schema.json", "--out", tmp_path / "m"]
    result = run("setie", "train", *files, "--backbone", bert, "--epochs", 1, "--", *flags)
    assert f"no --target: using spans, as {trained[0]} does" in result.stderr and f1(result.stdout) > 50
    before, after = (storage.load(path).weights["generator.aligned"] for path in (trained[0], tmp_path / "m"))
    assert 0 < (before - after).abs().max() < 0.01


@pytest.mark.parametrize(("family", "cause"), [("bert", "exactly one GPU"), ("modernbert", "RoBERTa backbone")])
def test_a_cuda_graph_is_refused_where_it_cannot_run(splits, encoders, setie, tmp_path, family, cause):
    files = "--train", splits[0], "--backbone", encoders[family], "--out", tmp_path / "m"
    status, _, error = setie("train", *files, "--", "--cuda-graph", "--cpu")
    assert status == 1 and cause in error


@pytest.mark.parametrize("device", DEVICES[1:])
def test_a_cuda_graph_trains_the_same_model(data, tmp_path, device):
    recipe = "--max-update", 6, "--update-freq", 2, "--dropout", 0, "--precision", "fp32", "--disable-validation"
    losses = []
    for name, flags in {"plain": ["--no-cuda-graph"], "replayed": []}.items():
        printed = train(data, tmp_path / name, *recipe, "--distributed-world-size", 1, *flags).stdout
        losses.append([float(loss) for loss in re.findall(r'"train_loss": "(.*?)"', printed)])
    assert len(losses[0]) > 1 and losses[1] == pytest.approx(losses[0], rel=0.01)
