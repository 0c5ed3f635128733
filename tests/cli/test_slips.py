"""A newcomer's slips, each of which could lose data or give a wrong number in silence."""

import json

import pytest
from tiny import annotated

from fairseq_setie import formats

ARGUMENTS = [{"role": "aspect", "text": "soup"}, {"role": "opinion", "text": "cold"}]


def record(arguments=ARGUMENTS, field="objects", **more):
    return json.dumps(
        {"text": "cold soup", field: [{"kind": "relation", "label": "NEG", "arguments": arguments, **more}]}
    )


@pytest.fixture
def gold(tmp_path):
    (tmp_path / "gold.jsonl").write_text(record())
    return tmp_path / "gold.jsonl"


@pytest.mark.parametrize("command", [["convert"], ["extract", "MODEL"], ["report"]])
def test_no_output_replaces_its_input(setie, gold, command):
    assert "is an input of this command" in setie(*command, gold, "--out", gold)[2]
    assert gold.read_text() == record()


def test_a_files_name_gives_its_format(setie, tmp_path):
    (tmp_path / "in.csv").write_text("Review\ncold soup\n")
    assert setie("convert", tmp_path / "in.csv", "--out", tmp_path / "out.CSV")[0] == 0
    assert (tmp_path / "out.CSV").read_text(encoding="utf-8-sig").splitlines()[1].startswith("1,cold soup,")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (record(field="object"), "is 'object' meant"),
        (record([{"role": "aspect", "txt": "soup"}] * 2), "is 'txt' meant"),
    ],
)
def test_a_misspelt_field_is_refused(setie, gold, line, message):
    gold.write_text(line)
    assert f"{gold}:1: there is no field" in (error := setie("convert", gold)[2])
    assert message in error


def test_named_roles_may_be_listed_in_either_order(setie, gold, tmp_path):
    (tmp_path / "pred.jsonl").write_text(record(ARGUMENTS[::-1], score=0.9))
    _, out, error = setie("score", gold, tmp_path / "pred.jsonl")
    assert ("F1=100.00" in out, error) == (True, "")
    assert "swapped" in setie("score", tmp_path / "pred.jsonl", gold)[2]


def test_every_command_takes_a_conll_name_at_its_word(setie, bert, tmp_path):
    records, named = tmp_path / "gold.jsonl", tmp_path / "gold.conll"
    formats.write([annotated("Ana left Oslo", ("entity", "PER", ("mention", "Ana")))] * 2, records)
    assert setie("convert", records, "--out", named)[0] == 0
    assert "B-PER" in named.read_text()
    explicit = setie("score", named, named, "--format", "conll", "--pred-format", "conll", "--json")
    assert setie("score", named, named, "--json") == explicit and json.loads(explicit[1])["f1"] == 100
    assert setie("report", named, "--out", tmp_path / "report.html")[0] == 0
    flags = "--train", named, "--valid", named, "--target", "bio", "--backbone", bert, "--out", tmp_path / "data"
    assert "PER 2" in setie("prepare", *flags)[2]


def test_a_flag_of_fairseq_before_the_dashes_gets_a_hint(setie, gold, tmp_path, capsys):
    with pytest.raises(SystemExit):
        setie("train", "--train", gold, "--out", tmp_path / "model", "--lr", 1e-4)
    assert "flags go after --" in capsys.readouterr().err
