"""The walkthroughs, run by bash as their pages give them, but with tiny backbones, few records and few epochs."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from tiny import ROOT

RECORDS = 12
# Of a repeated flag the last counts, so the page's own are still parsed.
SMALL = r"""
set -euo pipefail
setie() {
    local backbone=$BART
    [[ " $* " != *" --target bio "* ]] || backbone=$BERT
    case $1 in
        train) command setie "$@" --backbone "$backbone" $TRAINING ;;
        prepare) command setie "$@" --backbone "$backbone" ;;
        *) command setie "$@" ;;
    esac
}
fairseq-train() { command fairseq-train "$@" --max-epoch 1; }
"""
# In place of the download, each file that the real script would fetch is a copy of one sample.
GET_DATA = r"""#!/usr/bin/env bash
for file in $(awk -v name="$1" '$1 == name && $2 == "file" {print "data/" name "/" $3}' scripts/datasets.tsv); do
    mkdir -p "$(dirname "$file")" && cp sample.txt "$file"
done
"""
ASTE = """\
The screen is bright but the fan is loud .####[([1], [3], 'POS'), ([6], [8], 'NEG')]
Great keyboard .####[([1], [0], 'POS')]
The battery is okay .####[([1], [3], 'NEU')]
"""


def blocks(name, *languages):
    page = (ROOT / "docs" / f"walkthrough-{name}.md").read_text(encoding="utf-8")
    return re.findall(rf"(?ms)^```({'|'.join(languages)})\n(.*?)^```", page)


@pytest.fixture
def follow(bart, bert, tmp_path):
    """Runs a page's `sh` and `python` blocks in order, in a stand-in for a clone, and returns what they print."""
    for file in ROOT.glob("examples/*/*.*"):
        if file.suffix in (".jsonl", ".json", ".txt"):
            lines = file.read_bytes().splitlines(keepends=True)
            copy = tmp_path / file.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(b"".join(lines[:RECORDS] if file.suffix == ".jsonl" else lines))
    (tmp_path / "fairseq_setie").symlink_to(ROOT / "fairseq_setie")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "BART": bart, "BERT": bert, "HF_HUB_OFFLINE": "1"}

    def call(name, training="--epochs 1"):
        steps = [
            code if kind == "sh" else f"python <<'END'\n{code}END\n" for kind, code in blocks(name, "sh", "python")
        ]
        command = ["bash", "-c", SMALL + "".join(steps)]
        result = subprocess.run(
            command,
            cwd=tmp_path,
            env=environment | {"TRAINING": training},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-4000:]
        assert "Traceback" not in result.stderr, result.stderr
        return result.stdout

    return call


def test_reviews(follow, tmp_path):
    """The model learns the page's own record by heart, so that the Python example has a triplet to print."""
    [(_, record)] = blocks("reviews", "json")
    for split in ("train", "valid"):
        (tmp_path / "examples" / "reviews" / f"{split}.jsonl").write_text(record * 12, encoding="utf-8")
    printed = follow("reviews", "--epochs 3 --negatives 0 -- --lr 5e-3 --batch-size 1 --dropout 0")
    assert re.search(r"(?m)^NEG soup cold [\d.]+$", printed)
    assert re.search(r"(?m)^valid: P=.*\ntest: P=", printed)
    assert re.search(r"(?m)^P=.* relation\|match:offsets", printed)
    with (tmp_path / "runs" / "reviews.csv").open(encoding="utf-8-sig", newline="") as table:
        texts = {row["text"] for row in csv.DictReader(table)}
    assert texts == set((tmp_path / "examples" / "reviews" / "new.txt").read_text(encoding="utf-8").splitlines())
    assert "sashimi" in (tmp_path / "runs" / "reviews.html").read_text(encoding="utf-8")


def test_entities_and_relations(follow, tmp_path):
    printed = follow("relations")
    [(_, signature)] = blocks("relations", "text")
    assert re.search(rf"(?m)^P=.* {re.escape(signature)}", printed)
    assert re.search(r"(?m)^entity\|match:strings", printed)
    assert re.search(r"(?m)^Josef\t", printed)
    assert "Josef" in (tmp_path / "runs" / "new.html").read_text(encoding="utf-8")


def test_the_json_that_is_shown_is_that_of_the_example_files():
    record, schema = (json.loads(code) for _, code in blocks("relations", "json"))
    news = ROOT / "examples" / "news"
    assert record in map(json.loads, (news / "train.jsonl").read_text(encoding="utf-8").splitlines())
    assert schema == json.loads((news / "schema.json").read_text(encoding="utf-8"))


def test_the_set_learning_paper(follow, tmp_path):
    scripts = tmp_path / "scripts"
    scripts.mkdir()
    (scripts / "datasets.tsv").symlink_to(ROOT / "scripts" / "datasets.tsv")
    (scripts / "get_data.sh").write_text(GET_DATA)
    (scripts / "get_data.sh").chmod(0o755)
    (tmp_path / "sample.txt").write_text(ASTE)
    printed = follow("paper")
    assert len(re.findall(r"P=[\d.]+ R=[\d.]+ F1=[\d.]+.* relation\|", printed)) >= 3  # two losses, and the comparison
    assert re.search(r"\bp ?= ?[\d.]+", printed)
    assert re.search(r"(?m)^1\t[\d.]+\t[\d.]+$", printed)  # the shares of the only set with two orderings
