import csv
import json
from dataclasses import replace
from random import Random

import pytest

from fairseq_setie import Argument, Object, Record, SetieError, formats

TEXT = "Ada met Bob"
ANN = "T1\tPer 0 3\tAda\nT2\tPer 8 11\tBob\nT3\tMeet 4 7\tmet\nE1\tMeet:T3 Who:T1\nR1\tKnows Arg1:T1 Arg2:T2\n"
ADA = Object("entity", "Per", (Argument.at(TEXT, "mention", [(0, 3)]),), attributes={"b": "x y", "a": "true"})


def from_jsonl(tmp_path, attributes):
    (path := tmp_path / "a").write_text(
        json.dumps({"text": TEXT, "objects": [ADA.to_dict() | {"attributes": attributes}]})
    )
    return next(formats.read(path)).objects[0].attributes


def from_brat(tmp_path, lines):
    (tmp_path / "a.txt").write_text(TEXT)
    (tmp_path / "a.ann").write_text(lines)
    (record,) = formats.read(tmp_path / "a.ann", "brat")
    return record


def test_attributes_tell_objects_apart_in_any_order():
    assert len({ADA, replace(ADA, attributes={"a": "true", "b": "x y"}), replace(ADA, attributes={})}) == 2
    assert str(ADA) == 'Per[a=true, b=x y](mention="Ada"[0:3])'


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (None, {}),
        ({"a": True, "b": False, "c": 3, "d": 0}, {"a": "true", "b": "false", "c": "3", "d": "0"}),
        ({"a": None, "b": "", "c": " "}, {}),
        ({"a ": " x"}, {"a": "x"}),
    ],
)
def test_jsonl_reads_plain_values(tmp_path, given, expected):
    assert from_jsonl(tmp_path, given) == expected


@pytest.mark.parametrize(
    ("given", "message"), [(["a"], "must be an object"), ({"a": ["x"]}, "one value"), ({"": "x"}, "non-empty")]
)
def test_jsonl_refuses_the_rest(tmp_path, given, message):
    with pytest.raises(SetieError, match=f"a:1: .*{message}"):
        from_jsonl(tmp_path, given)


def test_brat_reads_binary_and_valued_attributes_wherever_they_stand(tmp_path, caplog):
    record = from_brat(tmp_path, f"M1\tNegation E1\n{ANN}A1\tLevel T2 High \r\nA2\tLevel E1 Low\nA3\tOld R1\nA4\tX T3")
    expected = [{}, {"Level": "High"}, {"Negation": "true", "Level": "Low"}, {"Old": "true"}]
    assert [item.attributes for item in record.objects] == expected
    assert len(caplog.messages) == 1 and "attributes left out" in caplog.text and "a.ann:10" in caplog.text
    with pytest.raises(SetieError, match=r"a\.ann:6: expected an attribute"):
        from_brat(tmp_path, f"{ANN}A1\tNegation")


@pytest.mark.parametrize("format", ["jsonl", "brat"])
def test_attributes_survive_a_round_trip(tmp_path, format):
    random, plain = Random(0), from_brat(tmp_path, ANN)

    def attributed(item):
        names = random.sample(["Negation", "Level", "é"], random.randint(0, 3))
        return replace(item, attributes={name: random.choice(["true", "false", "T1", "北#"]) for name in names})

    records = [Record(str(number), TEXT, tuple(map(attributed, plain.objects))) for number in range(20)]
    formats.write(records, tmp_path / "out", format)
    assert list(formats.read(tmp_path / "out", format)) == records


def test_the_table_shows_them(tmp_path):
    formats.write([Record("1", TEXT, (ADA, replace(ADA, attributes={"=a": "b"})))], tmp_path / "out", "csv")
    rows = csv.DictReader((tmp_path / "out").read_text("utf-8-sig").splitlines())
    assert [row["attributes"] for row in rows] == ["a=true; b=x y", "'=a=b"]


@pytest.mark.parametrize("format", formats.WRITERS)
def test_every_writer_keeps_them_or_counts_them(tmp_path, caplog, format):
    formats.write(
        [Record("7", TEXT, (replace(ADA, attributes={"a": "kept", "b": "c"}),))], out := tmp_path / "o", format
    )
    is_kept = "kept" in (out / "7.ann" if out.is_dir() else out).read_text()
    assert is_kept != any(each.startswith("attributes left out") and ": 2 (" in each for each in caplog.messages)
