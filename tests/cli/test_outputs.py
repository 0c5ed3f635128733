"""The overwrite rule and the lock, for every command that writes."""

import json
import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from tiny import config_for, reviews, untrained

from fairseq_setie import SetieError, formats, storage
from fairseq_setie.io.outputs import claimed, locked
from fairseq_setie.retrieval.corpora import Document
from fairseq_setie.retrieval.index import build_index

FILE_WRITERS = {
    "convert": "convert gold.jsonl --out",
    "extract": "extract model gold.jsonl --beam 1 --out",
    "retrieve": "retrieve index gold.jsonl --reranker none --out",
    "report": "report gold.jsonl --out",
}
FOLDER_WRITERS = {
    "index": "index corpus.tsv --out",
    "export": "export model",
    "prepare": "prepare --train gold.jsonl --backbone bart --out",
    "train": "train --train gold.jsonl --backbone bart --epochs 1 --target rebel --out",
}
WRITERS = FILE_WRITERS | FOLDER_WRITERS
SETIE = sys.executable, "-m", "fairseq_setie"


@pytest.fixture(scope="module")
def originals(bart, tmp_path_factory):
    folder, config = tmp_path_factory.mktemp("originals"), config_for(reviews(), bart)
    storage.Stored(config, untrained(config, bart).state_dict()).save(folder / "model")
    formats.write(reviews()[:2], folder / "gold.jsonl")
    formats.write(reviews()[:2], folder / "brat", "brat")
    build_index([Document("1", "Miso", "A paste.")], folder / "index")
    (folder / "corpus.tsv").write_text("1\tMiso is a paste.\n")
    shutil.copytree(bart, folder / "bart")
    return folder


@pytest.fixture(autouse=True)
def here(originals, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(originals, tmp_path / "here"))


@pytest.fixture
def write(setie):
    """Runs a command of WRITERS, or any other line, and returns its exit status and stderr."""

    def call(line, *more):
        words = [*WRITERS.get(line, line).split(), *more]
        if words[0] == "train":
            words += ["--"] * ("--" not in words) + ["--valid-beam", 1]
        status, _, error = setie(*words)
        return status, error

    return call


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def assert_refused(write, message, *command):
    before = snapshot()
    status, error = write(*command)
    assert status == 1 and message in error
    assert snapshot() == before


@pytest.mark.parametrize("command", FILE_WRITERS)
def test_a_file_is_replaced_only_if_asked_and_keeps_its_mode_and_links(write, command):
    Path("old").write_text("mine")
    Path("old").chmod(0o640)
    Path("link").symlink_to("old")
    assert_refused(write, "pass --overwrite", command, "old")
    names = set(snapshot())
    assert write(command, "link", "--overwrite")[0] == 0
    assert reviews()[0].text[:3] in Path("old").read_text()
    assert (mode("old"), Path("link").is_symlink(), set(snapshot())) == (0o640, True, names)


@pytest.mark.parametrize("command", FOLDER_WRITERS)
def test_a_folder_is_replaced_only_if_asked_and_keeps_the_users_files(write, command):
    assert write(command, "out")[0] == 0
    (marker,) = Path("out").glob("setie-*.json")
    count = len(list(Path("out").iterdir()))
    mine = [Path("out", name) for name in ("notes.txt", "run", "checkpoint_best.pt", "logs/tokenizer.json")]
    Path("out/logs").mkdir()
    for path in mine:
        path.write_text("mine")
    Path("out").chmod(0o750)
    marker.chmod(0o600)
    marker.write_text("old")
    assert_refused(write, "pass --overwrite", command, "out")
    assert write(command, "out", "--overwrite")[0] == 0
    assert json.loads(marker.read_text())
    assert [path.read_text() for path in mine] == ["mine"] * 4
    assert len(list(Path("out").iterdir())) == count + 4
    assert (mode("out"), mode(marker), list(Path().glob(".*"))) == (0o750, 0o600, [])


@pytest.mark.parametrize("command", [*FOLDER_WRITERS, "convert gold.jsonl --to brat --out"])
def test_another_folder_is_never_replaced(write, command):
    assert_refused(write, "brat exists, and", command, "brat", "--overwrite")


def test_the_current_folder_is_not_taken_away(write, monkeypatch):
    monkeypatch.chdir("index")
    assert_refused(write, "is the current folder", "index ../corpus.tsv --out . --overwrite")


def test_a_split_that_is_no_longer_given_goes_and_the_training_file_stays(write):
    assert write("prepare", "out", "--test", "gold.jsonl")[0] == 0
    shutil.copy("gold.jsonl", "out/train.jsonl")
    assert write("prepare", "out", "--train", "out/train.jsonl", "--overwrite")[0] == 0
    assert Path("out/train.jsonl").is_file() and not any(Path("out").glob("test.*"))


def test_training_keeps_the_users_files_and_export_its_checkpoint(write):
    assert write("train", "out", "--keep-work")[0] == 0
    best = "out.work/checkpoints/checkpoint_best.pt"
    mine = ["out/best.pt", "out.work/notes", "out.work/data/notes", "out.work/checkpoints/checkpoint_2.pt"]
    for name in mine:
        shutil.copy(best, name)
    assert write("export out/best.pt out --overwrite")[0] == 0
    for start in best, "out":
        assert_refused(write, "is an input", "train", "out", "--overwrite", "--", f"--start-from={start}")
    for seed in 2, 3:
        assert write("train", "out", "--overwrite", "--seed", seed)[0] == 0
    left = [path.as_posix() for path in Path("out.work").rglob("*") if path.is_file()]
    assert sorted(["out/best.pt", *left]) == sorted(mine) and Path("out/best.pt").is_file()


@pytest.mark.parametrize("name", ["run", "checkpoints/checkpoint_last.pt"])
def test_a_work_folder_of_the_users_is_left_alone(write, name):
    Path("out.work/checkpoints").mkdir(parents=True)
    Path("out.work", name).write_text("mine")
    assert_refused(write, "holds something else", "train", "out", "--overwrite")


@pytest.mark.parametrize(
    "line",
    [
        *(f"{line} {out}" for line in FILE_WRITERS.values() for out in ("gold.jsonl", "soft", "hard")),
        "extract model gold.jsonl --out model/model.safetensors",
        "extract model/model.safetensors gold.jsonl --out model/model.safetensors",
        "extract model gold.jsonl --index index --out index/meta.json",
        "retrieve index gold.jsonl --out index/setie-index.json",
        "retrieve index gold.jsonl --reranker bart --out bart/config.json",
        "convert brat --format brat --out ann",
        "convert {txt} --format brat --out ann",
        "report gold.jsonl --gold brat --format brat --out ann",
        "report gold.jsonl --schema corpus.tsv --out corpus.tsv",
        "export model model",
        "train --train gold.jsonl --backbone model --out model",
        "convert .left.partial --out left",
    ],
)
def test_an_input_is_never_replaced(write, line):
    txt = next(Path("brat").glob("*.txt"))
    Path("ann").symlink_to(txt.with_suffix(".ann"))
    Path("soft").symlink_to("gold.jsonl")
    os.link("gold.jsonl", "hard")
    shutil.copy("gold.jsonl", ".left.partial")
    assert_refused(write, "is an input of this command", line.format(txt=txt), "--overwrite")


def test_both_halves_of_a_brat_annotation_are_inputs(write):
    ann = next(Path("brat").glob("*.ann"))
    ann.rename(ann.with_suffix(".a2"))
    assert_refused(write, "is an input", "convert brat --format brat --overwrite --out", ann.with_suffix(".a2"))


def test_a_name_that_ends_in_tsv_never_gets_json(write):
    assert write("extract", "named.tsv")[0] == write("extract", "asked", "--to", "tsv")[0] == 0
    assert Path("named.tsv").read_bytes() == Path("asked").read_bytes()
    assert_refused(write, "tsv has no place for context", "retrieve", "out.tsv")


def test_json_on_stdin_is_not_taken_for_text_unless_asked():
    def extract(*flags):
        command = [*SETIE, "extract", "model", "--beam", "1", *flags]
        return subprocess.run(command, input='{"text": "Fine."}\n', capture_output=True, text=True)

    assert '{\\"text' not in extract().stdout
    assert '{\\"text' in extract("--format", "text").stdout


@pytest.mark.parametrize("line", ["convert - --out", "extract model --out", "retrieve index --out", "report - --out"])
def test_a_redirected_stdin_is_an_input(write, monkeypatch, line):
    with Path("gold.jsonl").open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert_refused(write, "is an input of this command", line, "gold.jsonl", "--overwrite")


@pytest.mark.parametrize(
    "line", ["convert brat --format brat --out brat/all", "extract model gold.jsonl --beam 1 --out model/found"]
)
def test_an_output_may_lie_beside_the_files_that_are_read(write, line):
    assert write(line)[0] == write(line, "--overwrite")[0] == 0


@pytest.mark.parametrize("command", WRITERS)
def test_a_second_run_is_refused(write, command):
    Path("link").symlink_to("out")
    with locked(Path("link")):
        assert_refused(write, "another run is writing out;", command, "out", "--overwrite")


def test_training_holds_its_lock_while_fairseq_runs(write, monkeypatch):
    def fairseq_train(*_):
        for path in "out", "out.work":
            with pytest.raises(SetieError, match="another run"), claimed(Path(path), [], overwrite=True):
                pass
        raise KeyboardInterrupt

    monkeypatch.setattr("fairseq_setie.plugin.launch.fairseq_train", fairseq_train)
    assert write("train", "out")[0] == 130


def test_the_lock_lasts_as_long_as_the_process(write):
    names = set(snapshot())
    with subprocess.Popen([*SETIE, "convert", "-", "--out", "out"], stdin=subprocess.PIPE) as first:
        first.stdin.write(Path("gold.jsonl").read_bytes() * 500)  # more than a pipe holds, so it is under way
        first.stdin.flush()
        for _ in range(2):  # a refused run must leave the lock in place
            assert "another run is writing" in write("convert", "out")[1]
        first.kill()
    assert write("convert", "out")[0] == 0
    assert set(snapshot()) == names | {Path("out")}


@pytest.mark.parametrize("command", FILE_WRITERS)
def test_a_device_or_a_named_pipe_is_written_to(write, command):
    assert write(command, os.devnull)[0] == write(command, "file")[0] == 0
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        held = os.open("pipe", os.O_RDWR)  # so that the reader ends even if the command never opens the pipe
        with Path("pipe").open("rb") as reader:
            received = pool.submit(reader.read)
            status = write(command, "pipe")[0]
            os.close(held)
            assert (status, received.result()) == (0, Path("file").read_bytes())
    assert Path("pipe").is_fifo() and Path(os.devnull).is_char_device()


def test_stdout_by_name_is_added_to_and_only_if_the_input_is_sound():
    Path("log").write_text("earlier\n")
    Path("bad.jsonl").write_text(Path("gold.jsonl").read_text() + "{\n")
    with Path("log").open("a") as log:
        for source, status in ("gold.jsonl", 0), ("bad.jsonl", 1):
            assert subprocess.run([*SETIE, "convert", source, "--out", "/dev/stdout"], stdout=log).returncode == status
    assert Path("log").read_text() == "earlier\n" + Path("gold.jsonl").read_text()


def test_stdout_may_not_be_sent_into_the_input():
    before = Path("gold.jsonl").read_text()
    with Path("gold.jsonl").open("a") as gold:
        result = subprocess.run([*SETIE, "convert", "gold.jsonl"], stdout=gold, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and "both an input and stdout" in result.stderr
    assert Path("gold.jsonl").read_text() == before


WITHOUT_POSIX = """
import importlib, os, pkgutil, signal, sys
sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios", "pwd", "grp"]))
del signal.SIGPIPE, signal.SIGKILL, os.chown
from fairseq_setie import cli
for name in cli.COMMANDS:
    importlib.import_module(f"fairseq_setie.cli.{name}")
sys.exit(cli.main())
"""


def test_commands_need_nothing_that_windows_lacks():
    Path("out").touch()
    python = sys.executable, "-c", WITHOUT_POSIX
    subprocess.run([*python, *WRITERS["retrieve"].split(), "out", "--overwrite"], check=True)
    assert '"context"' in Path("out").read_text()
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([*python, "convert", "gold.jsonl"], stdout=writer).returncode == 141
    os.close(writer)
