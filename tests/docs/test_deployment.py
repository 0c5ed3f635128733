import re

import pandas
from tiny import ROOT


def test_the_python_of_the_deployment_walkthrough_runs(spans_model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "onnx").symlink_to(spans_model)
    page, names = (ROOT / "docs" / "deployment.md").read_text(encoding="utf-8"), {}
    for code in re.findall(r"(?ms)^```python\n(.*?)^```", page):
        exec(code, names)
    assert re.search(r"stars +label +arg1_text +arg2_text +score\n0 +2 +\w+", capsys.readouterr().out)
    assert names["doc"].ents
    assert len(pandas.read_parquet("runs/reviews.parquet")) == 3
