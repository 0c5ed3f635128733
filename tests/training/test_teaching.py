"""`--unlabelled` and `--teacher`."""

from dataclasses import replace
from pathlib import Path

import pandas
import pytest
from span_cases import CASES
from tiny import annotated

import fairseq_setie
from fairseq_setie import SetieError, formats
from fairseq_setie.plugin import launch
from fairseq_setie.plugin.binarized import Prepared
from fairseq_setie.schema import Schema
from fairseq_setie.training import running

TEXTS = ["The bread was cold.", "THE SOUP was cold !", "", "The rice was cold.", "the bread was cold", "We left."]


@pytest.fixture
def train(records, no_child, bert):
    recipe = {"backbone": bert, "epochs": 6, "negatives": 0, "keep_work": True}
    recipe |= {"fairseq_flags": "--lr 2e-3 --batch-size 1"}
    return lambda **options: fairseq_setie.train("train.jsonl", **recipe | {"out": "model"} | options)


@pytest.fixture
def runs(monkeypatch):
    """The name of the --save-dir, and the flags, of each run of fairseq."""
    made, real = [], launch.fairseq_train

    def noting(data, flags, setup):
        made.append((Path(flags[flags.index("--save-dir") + 1]).name, flags))
        real(data, flags, setup)

    monkeypatch.setattr(launch, "fairseq_train", noting)
    return made


def labelled():
    split = Prepared(Path("model.work/pretraining.data")).split("train")
    return [split.gold(index) for index in range(split.records)]


def test_a_student_learns_from_new_text_and_then_from_the_gold(train, runs, capsys):
    model = train(unlabelled=TEXTS)
    assert [name for name, _ in runs] == ["checkpoints", "pretraining.checkpoints", "student.checkpoints"]
    assert runs[2][1][-2:] == ["--finetune-from-model", "model.work/pretraining.checkpoints/checkpoint_last.pt"]
    assert [record.text for record in labelled()] == [TEXTS[0], TEXTS[3], TEXTS[5]]
    assert {item.label for record in labelled() for item in record.objects} == {"NEG"}
    log = capsys.readouterr().err
    assert "3 texts, after leaving out 1 also in train, 1 without a letter or a digit, 1 repeated" in log
    assert "keeping the student" in log
    assert model.config.provenance.records == 8 and model.extract("The tea was cold.")[0].objects


@pytest.mark.parametrize(("gain", "kept"), [(1, "student.checkpoints"), (0, "checkpoints")])
def test_validation_decides_and_a_stopped_run_resumes(train, runs, monkeypatch, gain, kept):
    real, exported = running.evaluated, []

    def interrupted(*_):
        raise KeyboardInterrupt

    def scored(checkpoint, *arguments):
        score, splits = real(checkpoint, *arguments)
        exported.append(checkpoint.parent.name)
        return replace(score, f1=50 + gain * (checkpoint.parent.name == "student.checkpoints")), splits

    monkeypatch.setattr(running, "evaluated", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train(valid="valid.jsonl", unlabelled=TEXTS)
    with pytest.raises(SetieError, match="other data or options"):
        train(valid="valid.jsonl", unlabelled=TEXTS[:1])
    monkeypatch.setattr(running, "evaluated", scored)
    train(valid="valid.jsonl", unlabelled=TEXTS, keep_work=False)
    assert len(runs) == 3 and exported[-1] == kept
    assert not Path("model.work").exists()


def test_an_ensemble_teaches_a_student_of_another_kind(train, runs, bart):
    train(out="teacher")
    Path("texts.txt").write_text("\n".join(TEXTS))
    student = train(unlabelled="texts.txt", teacher=["teacher", "teacher"], backbone=bart)
    assert [name for name, _ in runs[1:]] == ["pretraining.checkpoints", "student.checkpoints"]
    assert student.config.target_format == "pointer" and any(record.objects for record in labelled())


def test_faults_are_found_before_any_training(train, runs, spans_model):
    formats.write([replace(CASES["triplets"], text=CASES["triplets"].text + " ")], Path("test.jsonl"))
    Path("table.csv").write_text("stars,review\n1,The tea was cold.\n")
    for options, cause in [
        ({"teacher": spans_model}, "needs --unlabelled"),
        ({"unlabelled": pandas.DataFrame({"text": TEXTS})}, "not a table"),
        ({"unlabelled": "table.csv"}, "`setie convert` takes that option"),
        ({"unlabelled": "missing.txt"}, "missing.txt"),
        ({"unlabelled": "test.jsonl", "test": "test.jsonl"}, r"no new text to learn from \(1 also in test\)"),
        ({"unlabelled": TEXTS, "teacher": spans_model}, "the teacher lacks the label NEG"),
        ({"unlabelled": TEXTS, "teacher": "missing"}, "neither a checkpoint nor a model"),
    ]:
        with pytest.raises(SetieError, match=cause):
            train(**options)
    assert runs == []


def test_a_schema_covers_only_objects_like_those_that_it_has_learnt():
    def item(*fields):
        return annotated("The cheap soup was cold", ("relation", *fields)).objects[0]

    (schema := Schema()).learn([item("NEG", ("aspect", "soup"), ("opinion", "cheap"))])
    assert schema.covers(item("NEG", ("aspect", "The cheap soup"), ("opinion", "cold")))
    for other in [
        item("POS", ("aspect", "soup"), ("opinion", "cold")),
        item("NEG", ("head", "soup"), ("tail", "cold")),
        item("NEG", ("aspect", ""), ("opinion", "cold")),
        item("NEG", ("aspect", "soup", "food"), ("opinion", "cold")),
        item("NEG", ("aspect", "soup"), ("opinion", "cold"), {"topic": "heat"}),
    ]:
        assert not schema.covers(other), other
