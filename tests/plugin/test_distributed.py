"""Training in two processes."""

import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from tiny import ROOT, annotated, reviews, run

from fairseq_setie import formats, storage

MODELS = {
    "pointer": ["--task", "set_extraction", "--arch", "setie", "--criterion", "set_loss"],
    "bio": ["--task", "tagging", "--arch", "crf_tagger", "--criterion", "crf_focal", "--encoder-dropout", 0],
}


def first_words():
    return [annotated(each.text, ("entity", "first", ("mention", each.text.split()[0]))) for each in reviews()[:20]]


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU changes fairseq's defaults")
@pytest.mark.parametrize("target", MODELS)
def test_two_processes_learn_and_score_as_one(target, bart, bert, tmp_path, monkeypatch):
    """Seven batches, the last a short one: in each epoch's second update, one process runs out."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    formats.write(first_words(), gold := tmp_path / "gold.jsonl")
    options = ["--target", target, "--backbone", bart if target == "pointer" else bert, "--negatives", 0]
    run("setie", "prepare", "--train", gold, "--valid", gold, "--out", tmp_path / "data", *options)

    def train(name, *flags):
        common = ["--user-dir", "fairseq_setie", "--save-dir", tmp_path / name, "--log-format", "json"]
        recipe = ["--batch-size", 3, "--batch-size-valid", 7, "--dropout", 0, "--precision", "fp32", "--lr", 1e-3]
        steady = ["--lr-scheduler", "fixed", "--warmup-updates", 0, "--adam-eps", 1e-3, "--log-interval", 1]
        return run("fairseq-train", tmp_path / "data", *MODELS[target], *common, *recipe, *steady, *flags).stdout

    def train_two(epochs):
        flags = ["--max-epoch", epochs, "--update-freq", 2, "--distributed-world-size", 2]
        flags += ["--distributed-init-method", f"file://{tmp_path}/meeting{epochs}", "--distributed-rank"]
        with ThreadPoolExecutor() as pool:
            return "".join(pool.map(lambda rank: train("two", *flags, rank), (0, 1)))

    def logged(log, tag, name):
        return [float(json.loads(line)[name]) for line in re.findall(rf"\| {tag} \| (.*)", log)]

    one, two = train("one", "--max-epoch", 4, "--update-freq", 4), train_two(1) + train_two(4)
    assert logged(two, "train_inner", "gnorm") == pytest.approx(logged(one, "train_inner", "gnorm"), rel=2e-3)
    assert logged(two, "valid", "valid_f1") == logged(one, "valid", "valid_f1")
    assert len(logged(one, "train_inner", "gnorm")) == 8 and logged(one, "valid", "valid_f1")[-1] > 0
    weights = [storage.load(tmp_path / name / "checkpoint_last.pt").weights for name in ("one", "two")]
    torch.testing.assert_close(*weights, atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["pointer", "bio", "stock"])
def test_setie_train_works_in_spawned_processes(kind, bart, bert, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    formats.write(first_words(), gold := tmp_path / "gold.jsonl")
    sizes = [f"--{name}-embed-dim=8" for name in ("encoder", "decoder", "decoder-out")]
    options = {
        "pointer": ["--backbone", bart, "--", "--lr", 3e-3, "--num-workers", 1],
        "bio": ["--backbone", bert, "--target", "bio", "--", "--class-weights", "inverse"],
        "stock": ["--backbone", "none", "--target", "sel", "--", "--arch", "lstm", *sizes, "--valid-beam", 1],
    }[kind]
    two = ["--distributed-world-size", 2, "--distributed-backend", "gloo", "--batch-size", 3]
    two += ["--distributed-init-method", f"file://{tmp_path}/meeting"]
    files = ["--train", gold, "--valid", gold, "--out", tmp_path / "model", "--epochs", 1, "--negatives", 0]
    result = run(sys.executable, ROOT / "tests" / "spawning.py", "train", *files, *options, *two)
    (validated,) = re.findall(r"epoch 1: valid (P=.* F1=[\d.]+)", result.stderr)
    assert result.stdout.startswith(f"valid: {validated} ")
    assert "num_updates" not in result.stderr
