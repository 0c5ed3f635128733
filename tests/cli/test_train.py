import json
import os
import shlex
import shutil
import sys

import pytest
from span_cases import CASES
from tiny import REVIEWS, reviews, run

from fairseq_setie import Extractor, formats
from fairseq_setie.training import evaluation


@pytest.fixture(scope="module")
def trained(bart, tmp_path_factory):
    model = tmp_path_factory.mktemp("trained") / "my model"
    formats.write(reviews()[:4], valid := tmp_path_factory.mktemp("valid") / "valid.jsonl")
    files = ["--train", REVIEWS / "valid.jsonl", "--valid", valid, "--test", REVIEWS / "test.jsonl"]
    command = ["setie", "train", *files, "--backbone", bart, "--out", model, "--epochs", 2, "--keep-work"]
    return model, command, run(*command, "--", "--batch-size", 8)


def test_prints_scores_to_stdout_and_the_rest_to_stderr(trained):
    _, _, result = trained
    assert [line.split(" P=")[0] for line in result.stdout.splitlines()] == ["valid:", "test:"]
    assert "epoch 2: valid P=" in result.stderr
    assert "valid: with 4 records, the 95% interval of F1 is " in result.stderr
    assert "Warning" not in result.stderr


def test_a_small_file_is_trained_on_whole_and_every_measure_is_printed(setie, bert, tmp_path):
    formats.write([CASES["attributes"]] * 3, path := tmp_path / "gold")
    flags = "--backbone", bert, "--epochs", 1, "--out", tmp_path / "model"
    status, out, error = setie("train", "--train", path, "--test", path, *flags)
    assert status == 0 and "training on all 3 records" in error and "saved the last epoch's model" in error
    names = [line.partition(": P=")[0] for line in out.splitlines()]
    assert (
        names[:4] == ["test argument", "test trigger", "test entity", "test relation by topic"] and names[-1] == "test"
    )
    assert "| Training records | 3 |" in (card := setie("info", tmp_path / "model")[1]) and "optimistic" not in card


def test_without_validation_only_some_training_records_are_decoded(setie, bert, tmp_path, monkeypatch):
    formats.write([CASES["flat"]] * 7, path := tmp_path / "gold")
    counts, extract = [], Extractor.extract
    monkeypatch.setattr(evaluation, "_ENOUGH", 3)
    monkeypatch.setattr(
        Extractor, "extract", lambda self, records: counts.append(len(records)) or extract(self, records)
    )
    assert setie("train", "--train", path, "--backbone", bert, "--epochs", 1, "--out", tmp_path / "model")[0] == 0
    assert counts == [3]


def test_the_command_that_it_prints_runs(trained, tmp_path):
    line = next(line for line in trained[2].stderr.splitlines() if line.startswith("fairseq-train"))
    assert line.endswith("--max-epoch 2 --batch-size 8")
    run(*shlex.split(line), "--save-dir", tmp_path, "--max-update", 1)
    assert (tmp_path / "checkpoint_best.pt").is_file()


def test_extract_gives_a_record_for_each_line(trained):
    lines = ["The soup was cold.", "", "Café 北京 😀"]
    result = run("setie", "extract", trained[0], input="\n".join(lines) + "\n")
    assert [json.loads(line)["text"] for line in result.stdout.splitlines()] == lines


def test_extract_writes_nothing_for_a_malformed_file(trained, tmp_path):
    (tmp_path / "input.jsonl").write_text('{"text": "Fine."}\n' * 600 + '{"text": 3}\n')
    result = run("setie", "extract", trained[0], tmp_path / "input.jsonl", "--format", "jsonl", ok=False)
    assert result.stdout == ""
    assert result.stderr.startswith(f"{tmp_path / 'input.jsonl'}:601: 'text' must be a string")


def test_an_interrupted_run_resumes_and_another_does_not(trained):
    model, command, first = trained
    assert f"--overwrite to replace its checkpoints and the model {model}" in run(*command, ok=False).stderr
    shutil.rmtree(model)
    assert "other data or options" in run(*command, ok=False).stderr
    checkpoints = model.with_name("my model.work") / "checkpoints"
    shutil.copyfile(checkpoints / "checkpoint_last.pt", checkpoints / "checkpoint_best.pt")
    os.truncate(checkpoints / "checkpoint_last.pt", 1000)  # as when fairseq is stopped while it copies the best
    again = run(*command[:-1], "--", "--batch-size", 8)
    assert "resuming" in again.stderr
    assert "epoch 1" not in again.stderr
    assert first.stderr.split("epoch 2: valid ")[1].splitlines()[0] in again.stdout
    assert [path.name for path in model.parent.iterdir()] == [model.name]


@pytest.mark.parametrize("command", ["--help", "score --help", "convert --help", "train --help", "extract --help"])
def test_starts_without_torch(command):
    result = run(sys.executable, "-X", "importtime", "-m", "fairseq_setie", *command.split())
    assert "fairseq_setie.cli" in result.stderr
    assert " torch\n" not in result.stderr


@pytest.fixture
def learn_nothing(setie, bart, tmp_path):
    """Trains on two batches an epoch, and validates on objects with a label that the model cannot give."""

    def call(*flags, valid=2):
        line = "The soup was cold .####[([1], [3], '{}')]\n"
        (tmp_path / "train").write_text(line.format("NEG") * 4)
        (tmp_path / "valid").write_text(line.replace("cold", "hot").format("POS") * valid)
        files = "--train", tmp_path / "train", "--valid", tmp_path / "valid", "--format", "aste", "--negatives", 0
        flags = *flags, *["--"] * ("--" not in flags), "--batch-size", 2, "--required-batch-size-multiple", 1
        return setie("train", *files, "--backbone", bart, "--out", tmp_path / "model", *flags, "--valid-beam", 1)

    return call


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--epochs 2", 0),
        ("--epochs 3", 1),
        ("--epochs 3 -- --max-epoch=2", 0),
        ("-- --max-update 5", 0),
        ("-- --max-update 6", 1),
        ("--epochs 3 -- --max-update 100", 1),
    ],
)
def test_an_f1_of_0_is_an_error_unless_the_run_was_cut_short(learn_nothing, tmp_path, flags, status):
    result, scores, error = learn_nothing(*flags.split())
    assert (result, (tmp_path / "model").exists()) == (status, status == 0)
    assert "F1=0.00" in scores and "validation F1 is 0" in error and "more --epochs" in error
    assert "only one record" not in error


def test_a_run_that_learnt_nothing_replaces_no_model_until_asked(learn_nothing, setie, tmp_path):
    (tmp_path / "model").mkdir()
    (config := tmp_path / "model" / "setie-model.json").write_text("good")
    error = learn_nothing("--epochs", 3, "--overwrite")[2]
    assert config.read_text() == "good"
    assert setie(*shlex.split(error.split("anyway: setie ")[1]))[0] == 0
    assert json.loads(config.read_text())


def test_one_validation_record_is_called_too_few(learn_nothing):
    assert "only one record was there for validation" in learn_nothing("--epochs", 1, valid=1)[2]
