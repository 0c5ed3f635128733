"""`kill -9` loses nothing that was complete, and the same command then finishes the job and leaves nothing else."""

import json
import shutil
import signal

import killing
import pytest
from tiny import ROOT, reviews

from fairseq_setie import formats


@pytest.fixture(scope="module")
def files(tmp_path_factory, bart):
    path = tmp_path_factory.mktemp("faults") / "train.jsonl"
    formats.write(reviews()[:4], path)
    return ["--train", path, "--valid", path, "--backbone", bart]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "here").mkdir()
    return tmp_path / "here"


def contents(folder):
    """Tantivy names its segments at random, so an index is told by its manifest."""
    paths = [path for path in folder.rglob("*") if not (path.parent / "meta.json").exists() or "setie" in path.name]
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in paths}


def empty(folder):
    shutil.rmtree(folder)
    folder.mkdir()


def finish(folder, *command):
    status, log, changes = killing.setie(folder, *command)
    assert status == 0, log
    return log, changes


def kill(folder, moment, *command):
    status, log, _ = killing.setie(folder, *command, kill_at=moment)
    assert status == -signal.SIGKILL, log


@pytest.fixture(params=["prepare", "export", "index"])
def command(request, files, tmp_path):
    if request.param == "prepare":
        return ["prepare", *files, "--out", "out"]
    if request.param == "index":
        (tmp_path / "corpus.jsonl").write_text(json.dumps({"_id": "1", "title": "Miso", "text": "A paste."}))
        return ["index", tmp_path / "corpus.jsonl", "--out", "out"]
    model = shutil.copytree(ROOT / "tests" / "released" / "2" / "pointer", tmp_path / "model") / "model"
    shutil.copy(model.with_name("data") / "tokenizer.json", model)
    (model / "model.safetensors").write_bytes((2).to_bytes(8, "little") + b"{}")
    return ["export", model, "out"]


def moments(changes):
    """The first and the last of each run of like changes."""
    kinds = [None, *(change.split()[0] for change in changes), None]
    return [
        index for index, kind in enumerate(kinds[1:-1]) if kind == "rename" or len(set(kinds[index : index + 3])) > 1
    ]


def test_a_result_appears_whole_or_not_at_all(command, folder):
    _, changes = finish(folder, *command)
    expected = contents(folder)
    assert changes[-2:] == ["rename out", "remove .out.lock"]
    for moment in moments(changes[:-1]):
        empty(folder)
        kill(folder, moment, *command)
        assert not (folder / "out").exists()
        finish(folder, *command)
        assert contents(folder) == expected, changes[moment]


@pytest.mark.parametrize("command", ["export", "index"], indirect=True)
def test_an_earlier_result_stays_until_the_new_one_is_whole(command, folder):
    finish(folder, *command)
    expected, whole = contents(folder), contents(folder / "out")
    _, changes = finish(folder, *command, "--overwrite")
    for moment in moments(changes):
        kill(folder, moment, *command, "--overwrite")
        assert contents(folder / (".out.replaced" if changes[moment] == "rename out" else "out")) == whole
        finish(folder, *command, "--overwrite")
        assert contents(folder) == expected, changes[moment]


@pytest.mark.parametrize("command", ["export", "index"], indirect=True)
def test_the_users_files_in_a_result_outlast_a_kill(command, folder):
    finish(folder, *command)
    (folder / "out" / "notes").mkdir()
    for name in "train.jsonl", "notes/monday.txt":
        (folder / "out" / name).write_text("mine")
    expected = contents(folder)
    _, changes = finish(folder, *command, "--overwrite")
    for moment in moments(changes):
        kill(folder, moment, *command, "--overwrite")
        assert "out exists" in killing.setie(folder, *command)[1]
        assert contents(folder) == expected, changes[moment]
        assert (folder / "out" / "train.jsonl").read_text() == "mine"


@pytest.fixture(scope="module")
def trained(files, tmp_path_factory):
    """The command, and what it prints, changes and leaves when it is not interrupted. Each epoch is the best so far."""
    folder = tmp_path_factory.mktemp("trained") / "here"
    folder.mkdir()
    command = ["train", *files, "--out", "out", "--epochs", 2, "--", "--best-checkpoint-metric", "loss"]
    command += ["--keep-last-epochs", 1, "--valid-beam", 1, "--lr", 1e-3]
    return command, *finish(folder, *command), contents(folder)


@pytest.mark.parametrize(
    ("change", "occurrence", "epochs_left"),
    [
        ("write setie-data.json", 0, 2),
        ("write checkpoint_best.pt", 0, 1),
        ("write checkpoint2.pt.tmp", 0, 1),
        ("write checkpoint_best.pt", -1, 0),
        ("write checkpoint_last.pt", -1, 0),
        ("write model.safetensors", 0, 0),
        ("rename .out.work.partial", -1, 0),
    ],
)
def test_training_ends_as_if_it_had_not_been_killed(trained, folder, change, occurrence, epochs_left):
    command, first_log, changes, expected = trained
    kill(folder, [index for index, each in enumerate(changes) if each == change][occurrence], *command)
    log, _ = finish(folder, *command)
    assert log.count(": valid P=") == epochs_left
    assert log.splitlines()[-1] == first_log.splitlines()[-1]
    assert contents(folder) == expected


def test_a_work_folder_that_was_half_removed_goes(trained, folder):
    command, _, changes, expected = trained
    kill(folder, changes.index("rmdir .out.work.partial"), *command)
    assert "out exists" in killing.setie(folder, *command)[1]
    assert contents(folder) == expected


def test_an_older_model_is_not_taken_for_the_killed_runs(trained, folder):
    command, _, changes, expected = trained
    (folder / "out").mkdir()
    (folder / "out" / "setie-model.json").write_text("{}")
    replacing = [command[0], "--overwrite", *command[1:]]
    kill(folder, changes.index("write model.safetensors"), *replacing)
    assert "out exists" in killing.setie(folder, *command)[1]
    assert "valid P=" not in finish(folder, *replacing)[0]
    assert contents(folder) == expected


def test_a_kept_run_that_has_ended_trains_no_further(files, folder):
    command = "train", *files, "--out", "out", "--keep-work", "--overwrite", "--", "--max-update", 1, "--valid-beam", 1
    assert [": valid P=" in finish(folder, *command)[0] for _ in range(2)] == [True, False]


def test_a_stock_architecture_resumes(files, folder):
    command = ["train", *files, "--target", "rebel", "--out", "out", "--epochs", 2, "--", "--valid-beam", 1]
    command += ["--arch", "lstm", "--encoder-embed-dim", 8, "--decoder-embed-dim", 8, "--decoder-out-embed-dim", 8]
    _, changes = finish(folder, *command)
    expected = contents(folder)
    empty(folder)
    kill(folder, changes.index("write checkpoint_last.pt"), *command)
    assert "epoch 1" not in finish(folder, *command)[0]
    assert contents(folder) == expected
