import json
import runpy
from pathlib import Path

from tiny import annotated

from fairseq_setie import formats
from fairseq_setie.targets import SEQUENCE_TARGETS


def test_a_new_target_format_is_one_file_and_one_line(setie, bart, tmp_path, monkeypatch):
    monkeypatch.setitem(SEQUENCE_TARGETS, "toy", runpy.run_path(str(Path(__file__).with_name("toy_target.py")))["Toy"])
    record = annotated("the soup was cold", ("entity", "dish", ("mention", "soup")))
    formats.write([record] * 8, gold := tmp_path / "gold.jsonl")
    options = "--target", "toy", "--backbone", bart, "--negatives", 0, "--out", tmp_path / "model", "--epochs", 15
    status, out, _ = setie("train", "--train", gold, "--valid", gold, *options, "--", "--lr", 0.01)
    assert status == 0 and "F1=100.00" in out

    status, out, _ = setie("extract", tmp_path / "model", gold)
    (found,) = json.loads(out.splitlines()[0])["objects"]
    assert (found["label"], found["arguments"][0]["spans"]) == ("dish", [[4, 8]])
