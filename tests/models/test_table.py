import runpy
import sys
from pathlib import Path

from tiny import annotated, run

from fairseq_setie import Extractor, formats
from fairseq_setie.models.table import MODEL_KINDS


def test_a_new_kind_is_one_file_and_one_line(setie, bert, tmp_path, monkeypatch):
    toy = runpy.run_path(str(Path(__file__).with_name("toy_kind.py")))["ToyKind"]()
    records = [annotated(f"the {dish} was cold", ("entity", "dish", ("mention", dish))) for dish in ("soup", "tea")]
    formats.write(records * 4, gold := tmp_path / "gold.jsonl")
    MODEL_KINDS.append(toy)
    try:
        options = "--target", "toy", "--backbone", bert, "--out", tmp_path / "model", "--epochs", 5
        status, out, _ = setie("train", "--train", gold, "--valid", gold, *options, "--", "--loss", "uniform")
        assert status == 0 and "F1=100.00" in out
        (found,) = Extractor.load(tmp_path / "model").extract("cold soup")
    finally:
        MODEL_KINDS.remove(toy)
    assert list(map(str, found.objects)) == ['dish(mention="soup"[5:9])']


def test_the_table_and_a_config_need_no_torch():
    code = "import sys, fairseq_setie.models.table, fairseq_setie.data.examples; print('torch' in sys.modules)"
    assert run(sys.executable, "-c", code).stdout == "False\n"
