"""From a Label Studio export to pre-annotations, by the commands of docs/formats.md."""

import json
import re
import shlex
from pathlib import Path

from tiny import ROOT, annotated

from fairseq_setie import formats

RECORD = annotated(
    "The soup was cold.",
    ("entity", "dish", ("mention", "soup")),
    ("entity", "quality", ("mention", "cold")),
    ("relation", "is", ("head", "soup", "dish"), ("tail", "cold", "quality")),
)


def export(path, done, open):
    """Write the export of a project in which `done` tasks have an annotation, and `open` have none."""
    formats.write([RECORD] * (done + open), path, "label-studio")
    tasks = json.loads(path.read_text())
    path.write_text(
        json.dumps([task | {"annotations": task["predictions"] * (n >= open)} for n, task in enumerate(tasks)])
    )


def test_train_on_an_export_and_pre_annotate(setie, bart, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(Path("export.json"), done=12, open=2)
    Path("new.txt").write_text(RECORD.text + "\n")
    page = (ROOT / "docs" / "formats.md").read_text(encoding="utf-8")
    train, extract = (shlex.split(line) for line in re.findall(r"(?m)^setie (.* label-studio .*)", page))
    small = "--backbone", bart, "--negatives", 0, "--epochs", 8, "--", "--lr", 5e-3, "--batch-size", 1, "--dropout", 0
    status, _, err = setie(*train, *small)
    assert status == 0 and "no annotation or only cancelled ones: 2" in err
    assert setie(*extract)[0] == 0
    [found] = formats.read(Path("tasks.json"), "label-studio")
    assert sorted(map(str, found.objects)) == sorted(map(str, RECORD.objects))
    assert all(0 < item.score <= 1 for item in found.objects)

    status, out, _ = setie("extract", "MODEL", "export.json", "--format", "label-studio")
    assert (status, len(out.splitlines())) == (0, 14)  # the open tasks too
