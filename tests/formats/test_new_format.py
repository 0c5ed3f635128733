import runpy
from pathlib import Path

import pytest

from fairseq_setie import formats

TOY = runpy.run_path(str(Path(__file__).with_name("toy_format.py")))
LINES = "the [soup] was cold\n[tea] and [jam]\n"


@pytest.fixture(autouse=True)
def toy(monkeypatch, tmp_path):
    monkeypatch.setitem(formats.READERS, "toy", TOY["read"])
    monkeypatch.chdir(tmp_path)
    Path("gold").write_text(LINES)


def test_a_new_reader_is_one_file_and_one_line(setie, bart):
    Path("pred").write_text("the [soup] was [cold]\n[tea] and jam\n")
    status, out, _ = setie("score", "gold", "pred", "--format", "toy", "--pred-format", "toy")
    assert status == 0 and "F1=66.67" in out
    status, _, err = setie("prepare", "--train", "gold", "--format", "toy", "--backbone", bart, "--out", "data")
    assert status == 0 and "of the kind entity: dish" in err


def test_a_new_writer_is_one_more_line(setie, monkeypatch):
    monkeypatch.setitem(formats.WRITERS, "toy", TOY["write"])
    assert setie("convert", "gold", "--format", "toy", "--out", "gold.jsonl")[0] == 0
    assert setie("convert", "gold.jsonl", "--to", "toy") == (0, LINES, "")


def test_a_new_reader_says_where_a_file_is_wrong(setie):
    Path("bad").write_text("[tea]\n[jam\n")
    status, out, error = setie("convert", "bad", "--format", "toy")
    assert (status, out, error.splitlines()[0]) == (1, "", "bad:2: a bracket is not closed")
