from tiny import REVIEWS, ROOT, run

from fairseq_setie import formats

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


def test_the_retrieval_papers_configuration_runs_at_small_scale(bert, tmp_path, monkeypatch):
    for name, value in {"RUNS": tmp_path, "ENCODER": bert, "RERANKER": "none"}.items():
        monkeypatch.setenv(name, str(value))
    gold, unlabelled, kilt, marco = (tmp_path / name for name in ("gold", "test", "kilt.json", "marco.tsv"))
    gold.write_text("# id 1\nmiso _ _ B-Food\nsoup _ _ I-Food\nplease _ _ O\n\n" * 3)
    unlabelled.write_text("# id 2\nmore _ _ _\nsoup _ _ _\n")
    kilt.write_text('{"wikipedia_id": "7", "wikipedia_title": "Miso", "text": ["Miso\\n", "Miso is a paste.\\n"]}\n')
    marco.write_text("D1\turl\tSoup\tSoup is served warm.\n")
    result = run("scripts/retrieval_ner_paper.sh", gold, gold, unlabelled, kilt, marco, "--", "--epochs", 1)
    assert "average:macro" in result.stdout
    assert {each["doc_id"] for each in next(formats.read(tmp_path / "paper" / "dev.jsonl")).context} == {"7", "D1"}
    assert len((tmp_path / "paper" / "en.pred.conll").read_text().split()) == 2


def test_there_is_a_recipe_for_each_of_the_papers_columns():
    # Text2Event's two columns, triggers and arguments, come from one run.
    assert len(set(COLUMNS)) == 15 + 8 - 1
