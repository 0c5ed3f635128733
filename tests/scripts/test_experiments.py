import importlib
import json
import sys

import pytest
from tiny import ROOT, run

FOLDER = ROOT / "scripts" / "experiments"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module


@pytest.fixture
def aste(tmp_path):
    """Every training file also holds, tokenised in another way, a validation and a test sentence of 15res."""
    for name in "14res", "14lap", "15res", "16res":
        (tmp_path / "aste-v2" / name).mkdir(parents=True)
        for split in "train", "dev", "test":
            texts = [f"soup cold {name} {split} {number}" for number in range(3)]
            texts += ["Soup cold 15 res dev 0", "Soup cold 15 res test 0 ."] * (split == "train")
            lines = (f"{text}####[([0], [1], 'NEG')]\n" for text in texts)
            (tmp_path / "aste-v2" / name / f"{split}_triplets.txt").write_text("".join(lines))
    return tmp_path / "aste-v2"


def test_pooled_training_data_holds_no_validation_or_test_sentence(script, aste):
    pooled = script("splits").splits("all", aste)
    assert len(pooled["train"]) == 12 and all(" train " in line for line in pooled["train"])
    assert pooled["test.14lap"] == (aste / "14lap" / "test_triplets.txt").read_text().splitlines()


def test_related_data_is_converted_and_holds_no_test_sentence(script, aste):
    def sentence(text, aspect):
        quad = {"aspect": {"from": aspect[0], "to": aspect[1]}, "opinion": {"from": 2, "to": 3}, "sentiment": "POS"}
        return {"raw_words": text, "quadruples": [quad, quad]}

    texts = {"the fan purrs": (0, 2), "it is quiet": (-1, -1), "Soup cold 14 lap test 1": (0, 1)}
    aste.with_name("memd").mkdir()
    (aste.with_name("memd") / "laptop-train.json").write_text(json.dumps([sentence(*each) for each in texts.items()]))
    splits = script("splits").splits
    added = set(splits("related", aste)["train"]) - set(splits("all", aste)["train"])
    assert added == {"the fan purrs####[([0, 1], [2], 'POS')]", "it is quiet####[]"}
    assert splits("14lap-semi", aste)["unlabelled"] == ["the fan purrs", "it is quiet"]


def test_a_run_is_recorded_once_and_a_failed_one_is_not(aste, bart, tmp_path):
    plan, results = tmp_path / "plan.txt", tmp_path / "results.jsonl"
    plan.write_text(
        f"TINY = --backbone {bart} --negatives 0 -- --lr 5e-3 --validate-interval 20  # learns its sentences\n"
        "good 15res 4,5 $TINY\n"
        "bad  15res 4   --orderings 0\n"
        "next 15res 4   $TINY --start-from @bad.15res.{seed}\n"
    )
    places = "--data", tmp_path, "--runs", tmp_path / "runs", "--plan", plan, "--results", results, "--commit", "abc"
    for _ in range(2):
        failed = run(sys.executable, FOLDER / "run.py", "*.4", *places, ok=False).stderr
        assert "bad.15res.4:" in failed and "next.15res.4:" in failed
    (result,) = map(json.loads, results.read_text().splitlines())
    assert (result["name"], result["data"], result["seed"], result["commit"]) == ("good", "15res", 4, "abc")
    assert "--seed 4" in result["command"]
    assert result["command"].endswith(f"--validate-interval 20 --precision {result['precision']}")
    assert result["test"]["set"][0] == result["test"]["set"][1] > 0 == result["test"]["set"][2]


def test_the_recorded_runs_are_in_the_plan_and_on_the_page(script):
    runner, tables = script("run"), script("tables")
    planned = {(each.name, each.data, each.seed) for each in runner.planned(FOLDER / "plan.txt")}
    recorded = {(each["name"], each["data"], each["seed"]) for each in runner.recorded(runner.RESULTS)}
    assert recorded <= planned
    page = tables.PAGE.read_text("utf-8")
    assert tables.drawn(page) == page
