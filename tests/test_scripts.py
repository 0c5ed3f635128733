from tiny import REVIEWS, ROOT, run

COLUMNS = [line.split()[0] for line in (ROOT / "scripts" / "table1.txt").read_text().splitlines() if line[0] != "#"]


def test_a_column_runs_through_the_pipeline(bart, tmp_path, monkeypatch):
    monkeypatch.setenv("RUNS", str(tmp_path / "my runs"))
    monkeypatch.setenv("SEEDS", "0")
    monkeypatch.setenv("LOSS", "uniform")
    gold = tmp_path / "gold.txt"
    gold.write_text("The soup was cold .####[([1], [3], 'NEG')]\n" * 3)
    flags = ["--", "--backbone", bart, "--", "--max-epoch", 1]
    result = run("scripts/table1.sh", "absa-d20b-14lap", gold, gold, gold, *flags)
    work = tmp_path / "my runs" / "absa-d20b-14lap" / "uniform" / "seed0"
    assert result.stdout.startswith(f"{work}: P=")
    assert result.stdout.split(": ")[1].strip() in (work / "generate.log").read_text()
    assert "other options" in run("scripts/pipeline.sh", work, "--train", REVIEWS / "valid.jsonl", ok=False).stderr


def test_there_is_a_recipe_for_each_of_the_papers_columns():
    # Text2Event's two columns, triggers and arguments, come from one run.
    assert len(set(COLUMNS)) == 15 + 8 - 1
