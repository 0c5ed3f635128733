import json
import subprocess
import sys
from html import escape
from pathlib import Path

import pytest

from fairseq_setie import formats
from fairseq_setie.report.confusion import confusion
from fairseq_setie.scoring import Rule, evaluate

pytestmark = pytest.mark.usefixtures("files")


@pytest.mark.parametrize("rule", ["", "--multiset", "--symmetric In", "--types boundaries", "--kinds event"])
def test_the_rows_add_up_to_the_scores(setie, rule):
    measures = json.loads(setie("score", "gold", "pred", "--json", *rule.split())[1])["measures"].values()
    hits, gold, predicted = (sum(measure[name] for measure in measures) for name in ("hits", "gold", "predicted"))
    assert setie("report", "pred", "--gold", "gold", "--out", "r.html", *rule.split()) == (0, "", "wrote r.html\n")
    page = Path("r.html").read_text()
    rows = [page.count(f'<li class="{outcome}"') for outcome in ("hit", "miss", "false-positive", "unscored")]
    assert rows == [hits, gold - hits, predicted - hits, 0]
    assert all(
        f"<b>{measure['f1']:.2f}</b> F1" in page and escape(measure["signature"]) in page for measure in measures
    )


def test_a_wrong_label_on_the_right_span_is_one_confusion():
    gold, predicted = (list(formats.read(Path(name)))[:2] for name in ("gold", "pred"))
    (result,) = evaluate(gold, predicted, Rule(), ["entity"])
    assert confusion(result, predicted) == dict.fromkeys(
        [("Person", "Person", True), ("Person", "Place", False), ("Place", "", False)], 1
    )


def test_an_empty_file_makes_a_page(setie):
    Path("empty").touch()
    assert setie("report", "empty", "--out", "r.html")[0] == 0
    assert setie("report", "empty", "--gold", "empty", "--out", "other.html")[0] == 1


@pytest.mark.parametrize("out", ["pred", "gold", "link.html", ".", "pred/r.html"])
def test_no_input_or_folder_is_replaced(setie, out):
    Path("link.html").symlink_to("pred")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, message = setie("report", "pred", "--gold", "gold", "--out", out, "--overwrite")
    assert status == 1 and message.startswith(out) and "--out" in message
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_full_disk_leaves_the_earlier_page(setie, monkeypatch):
    def failing(*_):
        yield "half a page"
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("fairseq_setie.cli.report.page", failing)
    Path("r.html").write_text("earlier")
    assert "r.html: No space left" in setie("report", "pred", "--out", "r.html", "--overwrite")[2]
    assert Path("r.html").read_text() == "earlier"
    assert {path.name for path in Path().iterdir()} == {"gold", "pred", "r.html"}


def test_torch_is_not_imported():
    code = "import sys, fairseq_setie.cli as cli; sys.exit(cli.main() or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, "report", "pred", "--gold", "gold", "--out", "r.html"], check=True)
