import csv
import json
import os
import subprocess
import sys
import tracemalloc
from contextlib import redirect_stdout
from types import SimpleNamespace

import pytest
from tiny import config_for, reviews, untrained

from fairseq_setie import Extractor, storage
from fairseq_setie.retrieval import Retrieval


@pytest.fixture(scope="module")
def model(bart, tmp_path_factory):
    config, folder = config_for(reviews(), bart), tmp_path_factory.mktemp("extract") / "model"
    storage.Stored(config, untrained(config, bart).state_dict()).save(folder)
    return folder


@pytest.fixture
def loads(monkeypatch):
    """Stands in a model that finds nothing, and lists the arguments that it was loaded with."""
    calls = []

    class Idle:
        config = SimpleNamespace(retrieval=Retrieval())

        def __init__(self, *arguments, **settings):
            calls.append((*arguments, settings))

        def stream(self, records):
            return iter(records)

    monkeypatch.setattr(Extractor, "load", Idle)
    return calls


@pytest.fixture
def texts(tmp_path):
    (tmp_path / "in").write_text("a\nb\n")
    return tmp_path / "in"


def test_a_column_to_a_flat_table(setie, model, tmp_path):
    (tmp_path / "in").write_text("ID;Review\nx;Café  soup, cold\ny;=1+1\n", encoding="utf-8")
    options = "--format", "csv", "--column", "Review", "--to", "csv", "--out", tmp_path / "out", "--beam", 1
    assert setie("extract", model, tmp_path / "in", *options)[:2] == (0, "")
    with (tmp_path / "out").open(encoding="utf-8-sig", newline="") as file:
        assert {row["id"]: row["text"] for row in csv.DictReader(file)} == {"x": "Café  soup, cold", "y": "'=1+1"}


def test_a_closed_pipe_ends_quietly(model):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "fairseq_setie", "extract", model]
    result = subprocess.run(command, input=b"\n", stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


def test_only_given_settings_override_the_models(setie, loads, texts):
    setie("extract", "owner/name", texts)
    setie("extract", "m", texts, "--beam", 2, "--threshold", 0, "--best-sequence", "--unconstrained", "--device", "cpu")
    setie("extract", "m", texts, "--precision", "int8")
    given = {"beam": 2, "threshold": 0, "best_sequence": True, "constrained": False}
    assert loads == [("owner/name", None, {}), ("m", "cpu", given), ("m", None, {"precision": "int8"})]


def test_a_file_is_checked_first_and_stdin_is_streamed(setie, loads, texts, monkeypatch):
    texts.write_bytes(b"a\n\xe9\n")
    assert setie("extract", "m", texts)[:2] == (1, "")
    assert not loads
    with texts.open() as file, open(os.dup(file.fileno()), closefd=False) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        status, out, err = setie("extract", "m")
    assert (status, json.loads(out)["text"]) == (1, "a")
    assert err.startswith("<stdin>:2: ")


def test_progress_shows_only_on_a_terminal(setie, loads, texts, monkeypatch):
    assert setie("extract", "m", texts)[2] == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    _, out, err = setie("extract", "m", texts)
    assert len(out.splitlines()) == 2
    assert "2/2 [00:00<00:00" in err


def test_memory_does_not_grow_with_the_input(setie, loads, texts):
    def peak(lines):
        texts.write_text(f"{'soup ' * 400}\n" * lines)
        tracemalloc.start()
        with texts.with_name("out").open("w") as out, redirect_stdout(out):
            assert setie("extract", "m", texts)[0] == 0
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    setie("extract", "m", texts)
    with_few = peak(500)
    assert peak(2000) - with_few < texts.stat().st_size / 20


@pytest.mark.parametrize("parts", [3, 9])
def test_shards_join_to_the_whole(setie, loads, tmp_path, parts):
    (tmp_path / "in").write_text("".join(f"line {number}\n" for number in range(7)))
    shards = [setie("extract", "model", tmp_path / "in", "--shard", f"{n + 1}/{parts}")[1] for n in range(parts)]
    assert "".join(shards) == setie("extract", "model", tmp_path / "in")[1]
    assert max(shard.count("\n") for shard in shards) == -(-7 // parts)
