import json

import pytest
from tiny import REVIEWS

GOOD = "The soup was cold .####[([1], [3], 'NEG')]\n"


@pytest.fixture
def prepare(setie, bart, tmp_path):
    def call(text, *flags, command="prepare"):
        (tmp_path / "train.txt").write_text(text)
        arguments = [
            "--train",
            tmp_path / "train.txt",
            "--format",
            "aste",
            "--out",
            tmp_path / "out",
            "--backbone",
            bart,
        ]
        return setie(command, *arguments, *flags)

    return call


def test_holds_out_a_seeded_tenth_and_says_so(setie, bart, tmp_path):
    def valid(name, seed):
        flags = ["--out", tmp_path / name, "--backbone", bart, "--seed", seed]
        assert "8 of 80 records" in setie("prepare", "--train", REVIEWS / "test.jsonl", *flags)[2]
        return (tmp_path / name / "valid.gold.bin").read_bytes()

    assert valid("a", 1) == valid("b", 1) != valid("c", 2)
    splits = json.loads((tmp_path / "a" / "setie-data.json").read_text())["splits"]
    assert (splits["train"]["records"], splits["valid"]["records"]) == (72, 8)


@pytest.mark.parametrize("command", ["prepare", "train"])
@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (GOOD + "\nNo triplets here\n", [], "train.txt:3: expected a sentence"),
        (GOOD + GOOD.replace("[3]", "[9]"), [], "train.txt:2: tokens 9 to 9"),
        ("", [], "no records"),
        (GOOD, [], "too few"),
        (GOOD * 2, ["--kinds", "relation,event"], "no event to learn"),
        (GOOD * 2, ["--target", "text2event"], "no event to learn"),
        (GOOD * 2, ["--target", "rebel", "--kinds", "entity"], "cannot express"),
        (GOOD * 2, ["--backbone", "/no/such/folder"], "cannot load the backbone"),
    ],
)
def test_a_fault_gives_its_cause_and_leaves_nothing(prepare, tmp_path, command, text, flags, message):
    status, out, error = prepare(text, *flags, command=command)
    assert (status, out) == (1, "")
    assert message in error
    assert [path.name for path in tmp_path.iterdir()] == ["train.txt"]


def test_reports_each_label_and_where_a_fault_first_occurs(prepare, tmp_path):
    def record(label, aspect, order=1):
        arguments = [{"role": "aspect", "text": aspect}, {"role": "opinion", "text": "cold"}][::order]
        return json.dumps(
            {"text": "cold soup", "objects": [{"kind": "relation", "label": label, "arguments": arguments}]}
        )

    lines = [record("NEG", "soup"), record("NEG", "soup", order=-1), record("NGE", "Soup")]
    (valid := tmp_path / "valid.jsonl").write_text(lines[1])
    status, _, error = prepare("\n".join(lines), "--format", "jsonl", "--valid", valid)
    assert status == 0
    assert "3 of the kind relation: NEG 2, NGE 1" in error
    assert error.count("because of") == 1
    assert "spelling and case: 1 (the first in record 3)" in error


def test_a_given_schema_names_labels_and_limits_them(prepare, tmp_path):
    schema = {"relations": {"NEG": ["aspect", "opinion"]}, "names": {"NEG": "bad"}}
    (tmp_path / "schema.json").write_text(json.dumps(schema))
    assert "no relation 'POS'" in prepare(GOOD + GOOD.replace("NEG", "POS"), "--schema", tmp_path / "schema.json")[2]
    assert prepare(GOOD * 2, "--schema", tmp_path / "schema.json")[0] == 0
    assert json.loads((tmp_path / "out" / "setie-data.json").read_text())["schema"]["names"] == {"NEG": "bad"}


def test_replaces_only_its_own_folder_and_only_when_asked(prepare, tmp_path):
    assert prepare(GOOD * 2)[0] == 0
    assert "--overwrite" in prepare(GOOD * 2)[2]
    assert prepare(GOOD * 2, "--overwrite")[0] == 0
    (tmp_path / "out" / "setie-data.json").unlink()
    assert "no earlier result" in prepare(GOOD * 2, "--overwrite")[2]


@pytest.mark.parametrize(("flags", "veto"), [([], True), (["--negatives", 0], False)])
def test_only_made_up_empty_records_bring_a_veto(prepare, tmp_path, flags, veto):
    assert prepare(GOOD.replace(" .#", " , as it happens .#") * 30, *flags)[0] == 0
    assert json.loads((tmp_path / "out" / "setie-data.json").read_text())["vetoing"] is veto
