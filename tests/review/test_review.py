"""`setie review`."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from span_cases import CASES
from tiny import annotated

from fairseq_setie import Extractor, Record, SetieError, formats
from fairseq_setie.review import folds
from fairseq_setie.review.choosing import worth_labelling
from fairseq_setie.review.suspects import suspects
from fairseq_setie.scoring import Rule, evaluate


def found(text, **scores):
    """A record with an entity for each keyword. One that ends in an underscore has another label."""
    objects = (("entity", "AB"[word[-1] == "_"], ("mention", word.rstrip("_"))) for word in scores)
    record = annotated(text, *objects)
    return replace(
        record, objects=tuple(replace(item, score=x) for item, x in zip(record.objects, scores.values(), strict=True))
    )


def test_doubt_comes_first_and_a_doubt_that_is_covered_counts_less():
    records = [
        found("Ana left", Ana=0.99),
        found("Bo left", Bo=0.5),
        found("Bo came", Bo=0.5),
        found("Cy came", Cy=0.7),
        found("bo  LEFT", bo=0.5),
        Record("", " "),
        Record("", "Nothing"),
    ]
    assert worth_labelling(records, 2) == [1, 3]
    assert worth_labelling(records, 10) == [1, 3, 2, 0, 6]


def test_suspects_rank_by_their_surest_prediction_that_gold_lacks():
    text = "Ana met Bo"
    predicted = [found(text, Ana=0.9), found(text), found(text, Ana=0.9, Bo=0.5), found(text, Ana_=0.8)]
    gold = [found(text, Ana=None)] * 4
    assert suspects(evaluate(gold, predicted, Rule.for_gold(gold))) == [3, 2, 1]


def test_folds_keep_copies_together_and_share_out_the_objects():
    records = [found(f"Ana {n % 6}", Ana=None) for n in range(12)] + [Record("", f"None {n}") for n in range(7)]
    made = folds.folds_of(records, 3, seed=1)
    assert sorted(index for fold in made for index in fold) == list(range(19))
    assert [len({records[index].text for index in fold if records[index].objects}) for fold in made] == [2, 2, 2]
    with pytest.raises(SetieError, match="7 folds need"):
        folds.folds_of(records, 7, seed=1)


def test_text_is_chosen_and_written_with_the_models_objects(spans_model, setie, tmp_path):
    texts = ["Ana runs the Oslo Cafe", "Bo", "", "Ana runs the Oslo Cafe", "Bergen is in Oslo"]
    (tmp_path / "texts").write_text("\n".join(texts))
    records = [*map(json.loads, setie("review", spans_model, tmp_path / "texts", "--count", 2)[1].splitlines())]
    assert len(records) == 2 and {each["id"] for each in records} < {"1", "2", "5"}
    for record in records:
        assert len(record["objects"]) == len(Extractor.load(spans_model).extract(record["text"])[0].objects) > 0
    assert len(json.loads(setie("review", spans_model, tmp_path / "texts", "--to", "label-studio")[1])) == 3


def test_annotated_records_are_never_chosen(spans_model, setie, tmp_path):
    formats.write([CASES["joint"], Record("new", "Bo runs")], path := tmp_path / "mixed.jsonl")
    assert json.loads(setie("review", spans_model, path)[1])["id"] == "new"
    formats.write([CASES["joint"]], path)
    assert "give --out review.html" in setie("review", spans_model, path)[2]


def test_only_open_tasks_are_chosen_and_only_completed_ones_are_checked(spans_model, setie, tmp_path):
    region = {"id": "a", "type": "labels", "score": 0.9, "value": {"start": 0, "end": 2, "labels": ["PER"]}}
    tasks = {"corrected": [{"result": [region]}], "cleared": [{"result": []}], "open": []}
    export = [{"data": {"id": id, "text": f"Bo is {id}"}, "annotations": done} for id, done in tasks.items()]
    (path := tmp_path / "export.json").write_text(json.dumps(export))
    command = "review", spans_model, path, "--format", "label-studio"
    assert json.loads(setie(*command)[1])["id"] == "open"
    assert setie(*command, "--unseen", "--out", tmp_path / "page.html")[0] == 0
    assert set(re.findall(r'data-id="(\w+)"', (tmp_path / "page.html").read_text())) == {"corrected", "cleared"}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--unseen", "give --out review.html"),
        ("--out page.html --to jsonl", "--to has no effect"),
        ("--out page.html --unseen --epochs 2", "--epochs has no effect"),
        ("--out page.html --index index", "needs --unseen"),
        ("--out page.html", "give --backbone"),
        ("--out page.html --folds 1", "at least 2"),
        ("--out page.html --format text", "no annotation with a label"),
    ],
)
def test_options_that_do_not_apply_are_refused(spans_model, setie, tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    formats.write([CASES["joint"]], "gold.jsonl")
    status, _, error = setie("review", spans_model, "gold.jsonl", *flags.split())
    assert status == 1 and cause in error


def test_a_wrong_label_heads_the_page_and_no_model_checks_what_it_trained_on(
    spans_model, bert, setie, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    records = [
        replace(annotated(f"Ana met guest {n}", ("entity", "LOC" if n == 4 else "PER", ("mention", "Ana"))), id=f"r{n}")
        for n in range(24)
    ]
    formats.write(records, Path("gold.jsonl"))
    trained, train = [], folds.train

    def noting(options):
        trained.append({record.id for record in options.train.read()})
        if len(trained) == 2:
            raise KeyboardInterrupt
        options.fairseq_flags = ["--lr", "2e-3", "--batch-size", "2"]
        train(options)

    monkeypatch.setattr(folds, "train", noting)
    command = "review", spans_model, "gold.jsonl", "--out", "page.html", "--backbone", bert, "--folds", 2, "--epochs", 6
    for expected in 130, 0:
        status, _, error = setie(*command)
        assert status == expected, error
    assert len(trained) == 3 and trained[0].isdisjoint(trained[2])
    assert re.findall(r'data-id="(\w+)"', Path("page.html").read_text())[0] == "r4"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gold.jsonl", "page.html"]
