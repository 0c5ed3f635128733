"""One run lists every fault, and --skip-bad goes on without those records."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import fairseq_setie
from fairseq_setie import SetieError, formats

BLANK_LABEL = {"text": "b", "objects": [{"kind": "entity", "label": " ", "arguments": [{"role": "m", "text": "b"}]}]}
DIRTY = {
    "jsonl": ("jsonl", f'{{"text": "a"}}\n{{"text": \n{json.dumps(BLANK_LABEL)}\n{{"text": "d"}}\n', ["in:2", "in"]),
    "array": ("jsonl", '[{"text": "a"},\n{"text": 2},\n3,\n{"text": "d"}]', ["in:2", "in:3"]),
    "aste": ("aste", "a####[]\nb\nc####[([5], [0], 'POS')]\nd####[]\n", ["in:2", "in:3"]),
    "conll": ("conll", "a O\n\nb PER\n\nc x O\n\nd O\n", ["in:3", "in:5"]),
    "csv": ("csv", 'n,text\n1,a\n2,b,b\n3,"c" c\n4,d\n', ["in:3", "in:4"]),
    "pubtator": ("pubtator", "1|t|a\n2|t|b\nstray\n3|t|c\n3\t0\t9\tc\tX\n4|t|d\n", ["in:3", "in:5"]),
}
GOOD, OTHER, BAD = (
    "Cold soup####[([1], [0], 'NEG')]\n",
    "Fine tea####[([1], [0], 'POS')]\n",
    "Warm jam####[([7], [0], 'POS')]\n",
)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("case", DIRTY)
def test_every_fault_is_listed_or_skipped(setie, case):
    format, content, places = DIRTY[case]
    Path("in").write_text(content)
    command = "convert", "in", "--format", format, *["--column", "text"] * (format == "csv")
    status, out, err = setie(*command)
    *listed, summary = err.splitlines()[-3:]
    assert (status, out, [line.partition(": ")[0] for line in listed]) == (1, "", places)
    assert summary == "in: 2 of 4 records are bad; correct them, or pass --skip-bad to go on without them"

    status, out, err = setie(*command, "--skip-bad")
    records = [(record["id"], record["text"]) for record in map(json.loads, out.splitlines())]
    assert (status, records) == (0, [("1", "a"), ("4", "d")])
    assert err.splitlines()[-3:] == [*listed, "in: bad records skipped: 2 of 4"]


def test_a_stray_line_costs_one_brat_document(caplog):
    for id, line in ("a", "T1\tX 0 1\ta"), ("b", "stray"), ("c", "T1\tX 0 1\tc"):
        Path(f"{id}.txt").write_text(id)
        Path(f"{id}.ann").write_text(line)
    assert [record.id for record in formats.read(Path(), "brat", skip_bad=True)] == ["a", "c"]
    assert "b.ann:1: " in caplog.text and "bad records skipped: 1 of 3" in caplog.text


def test_a_bad_first_line_does_not_set_the_columns():
    Path("in").write_text("a x O\n\nb O\n\nc O\n")
    assert [record.text for record in formats.read(Path("in"), "conll", skip_bad=True)] == ["b", "c"]


def test_the_list_has_a_limit(setie):
    Path("in").write_text(GOOD + BAD * 25)
    *listed, more, summary = setie("convert", "in", "--format", "aste")[2].splitlines()
    assert (len(listed), more) == (20, "and 5 more") and "25 of 26 records are bad" in summary


@pytest.mark.parametrize(
    ("format", "content", "message"),
    [
        ("aste", BAD * 2, "in: 2 of 2 records are bad"),
        ("jsonl", '[{"text": "a"}, 2, {"text" "c"}]', "item 2: expected a JSON object.*\n.*item 3: invalid JSON"),
        ("csv", 'text\na\n"b\nc\nd\n', "in:3: cannot read this row"),
    ],
)
def test_what_cannot_be_skipped(format, content, message):
    Path("in").write_text(content)
    with pytest.raises(SetieError, match=message):
        list(formats.read(Path("in"), format, skip_bad=True))


def test_nothing_follows_a_fault_and_two_files_keep_their_own_rule():
    Path("in").write_text(GOOD + BAD + OTHER)
    strict, lenient = formats.read(Path("in"), "aste"), formats.read(Path("in"), "aste", skip_bad=True)
    assert [next(each).id for each in (lenient, strict, lenient)] == ["1", "1", "3"]
    with pytest.raises(SetieError, match="in:2: "):
        next(strict)
    with pytest.raises(SetieError, match="in:2: "):
        list(formats.READERS["aste"](Path("in")))


def test_an_open_pipe_stops_at_its_first_fault():
    command = [sys.executable, "-m", "fairseq_setie", "convert", "-", "--format", "aste"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdin.write(BAD)
        process.stdin.flush()
        assert process.wait(60) == 1
        assert process.stderr.read().startswith("<stdin>:1: ")


@pytest.mark.parametrize(
    ("gold", "predicted", "scores"),
    [
        (GOOD + BAD + OTHER, GOOD + OTHER, "P=100.00 R=100.00"),
        (GOOD + BAD + OTHER, GOOD + BAD.replace("7", "1") + OTHER, "P=100.00 R=100.00"),
        (GOOD + BAD + OTHER, GOOD + BAD + OTHER, "P=100.00 R=100.00"),
        (GOOD + OTHER, GOOD.replace("1", "7") + OTHER, "P=100.00 R=50.00"),
    ],
    ids=["neither has it", "only gold is bad", "both are bad", "a bad prediction is a miss"],
)
def test_scores_stay_paired(setie, gold, predicted, scores):
    Path("gold").write_text(gold)
    Path("pred").write_text(predicted)
    options = "--format", "aste", "--pred-format", "aste"
    assert setie("score", "gold", "pred", *options)[0] == 1
    status, out, err = setie("score", "gold", "pred", *options, "--skip-bad")
    assert status == 0 and scores in out and "bad records skipped: 1 of" in err
    assert setie("report", "pred", "--gold", "gold", "--out", "page.html", *options, "--skip-bad")[0] == 0


def test_skipping_does_not_excuse_other_texts(setie):
    Path("gold").write_text(GOOD + GOOD)
    Path("pred").write_text(BAD + OTHER)
    status, _, err = setie("score", "gold", "pred", "--format", "aste", "--pred-format", "aste", "--skip-bad")
    assert status == 1 and "no prediction has the text of 2 records of gold" in err


def test_predictions_for_open_tasks_are_not_scored(setie):
    done = {"text": "Mira", "spans": [{"start": 0, "end": 4, "label": "PER"}]}
    Path("gold").write_text(f"{json.dumps({'text': 'Bo', 'answer': 'ignore'})}\n{json.dumps(done)}\n")
    formats.write(formats.read(Path("gold"), "prodigy", unannotated=True), Path("pred"))
    status, out, err = setie("score", "gold", "pred", "--format", "prodigy")
    assert status == 0 and "F1=100.00" in out and "which are not scored: 1;" in err


def test_prepare_lists_the_faults_of_every_split(setie, bart):
    Path("train").write_text(GOOD + BAD + OTHER)
    Path("valid").write_text(BAD + GOOD)
    command = "prepare", "--train", "train", "--valid", "valid", "--format", "aste", "--backbone", bart, "--out", "data"
    status, _, err = setie(*command)
    assert (status, [line.partition(": ")[0] for line in err.splitlines()]) == (
        1,
        ["train:2", "train", "valid:1", "valid"],
    )
    assert err.count("pass --skip-bad") == 2
    assert not Path("data").exists()
    status, _, err = setie(*command, "--skip-bad")
    assert status == 0 and "train: bad records skipped: 1 of 3" in err and "valid: bad records skipped: 1 of 2" in err


def test_the_keyword_skips_records_in_memory(bart, capfd):
    good = BLANK_LABEL | {"objects": [BLANK_LABEL["objects"][0] | {"label": "X"}]}
    data = fairseq_setie.prepare([good, {"text": 1}], [good], skip_bad=True, backbone=bart, out="data")
    assert (data / "setie-data.json").is_file()
    assert "<train>: bad records skipped: 1 of 2" in capfd.readouterr().err


@pytest.mark.parametrize("command", ["train", "extract", "retrieve", "orderings"])
def test_the_other_commands_have_the_flag(setie, capsys, command):
    with pytest.raises(SystemExit):
        setie(command, "--help")
    assert "--skip-bad" in capsys.readouterr().out
