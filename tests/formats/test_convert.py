import json
import subprocess
import sys

import pytest

from fairseq_setie import formats

LINE = "汤 凉####[([0], [1], 'NEG')]\n"


@pytest.fixture
def convert(tmp_path):
    def convert(content, *options):
        command = [sys.executable, "-m", "fairseq_setie", "convert", "-", "--format", "aste", *options]
        return subprocess.run(command, input=content, capture_output=True, encoding="utf-8", cwd=tmp_path)

    return convert


def test_stdout_and_gzip_hold_the_same_records(convert, tmp_path):
    printed = convert(LINE).stdout
    assert json.loads(printed)["text"] == "汤 凉"
    assert convert(LINE, "--out", "new/out.gz").stdout == ""
    assert list(formats.read(tmp_path / "new/out.gz")) == [formats.jsonl.parse(printed)]


@pytest.mark.parametrize("options", [[], ["--out", "old", "--overwrite"], ["--to", "brat", "--out", "new"]])
def test_a_fault_leaves_no_output(convert, tmp_path, options):
    (tmp_path / "old").write_text("kept")
    result = convert(LINE + "broken\n", *options)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("<stdin>:2: ")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "kept"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--to", "brat"], "--out"),
        (["--to", "brat", "--out", "."], "new or empty folder"),
        (["--to", "brat", "--out", "old"], "new or empty folder"),
        (["--out", "."], "a file"),
    ],
)
def test_unfit_destinations(convert, tmp_path, options, cause):
    (tmp_path / "old").write_text("kept")
    result = convert(LINE, *options)
    assert result.returncode == 1
    assert cause in result.stderr
    assert (tmp_path / "old").read_text() == "kept"
