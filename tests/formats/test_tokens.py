import datetime
import json
import sys

import pytest

from fairseq_setie import SetieError, formats

WORDS, NAMES = ["Mira", "Lund", "left", "Oslo"], ["O", "B-PER", "I-PER", "B-LOC"]
ROW = {"id": "a", "tokens": WORDS, "ner_tags": [1, 2, 0, 3]}
FEATURES = {"ner_tags": {"feature": {"names": NAMES, "_type": "ClassLabel"}, "_type": "List"}}
EXPECTED = "a", ['PER(mention="Mira Lund"[0:9])', 'LOC(mention="Oslo"[15:19])']


def read(path):
    return [(record.id, [*map(str, record.objects)]) for record in formats.read(path, "tokens")]


@pytest.fixture
def lines(tmp_path):
    def lines(row, features=None):
        if features:
            (tmp_path / "dataset_info.json").write_text(json.dumps({"features": features}))
        (tmp_path / "in").write_text(json.dumps(row))
        return read(tmp_path / "in")

    return lines


@pytest.fixture
def table():
    pyarrow = pytest.importorskip("pyarrow")
    rows = [ROW | {"day": datetime.date(2024, 5, 1), "pos_tags": [0] * 4}]
    return pyarrow.Table.from_pylist(rows, metadata={"huggingface": json.dumps({"info": {"features": FEATURES}})})


@pytest.mark.parametrize(("words", "tags"), [("tokens", "ner_tags"), ("words", "tags"), ("tokens", "labels")])
def test_tags_as_strings(lines, caplog, words, tags):
    assert lines({"id": "a", words: WORDS, tags: ["B-PER", "I-PER", "O", "S-LOC"]}) == [EXPECTED]
    assert not caplog.messages


def test_names_beside_the_file(lines):
    assert lines(ROW, FEATURES) == [EXPECTED]


def test_names_without_prefixes(lines):
    assert lines(ROW | {"ner_tags": [1, 1, 0, 2]}, {"ner_tags": [{"names": ["O", "PER", "LOC"]}]}) == [EXPECTED]


def test_parquet(table, tmp_path, caplog):
    pytest.importorskip("pyarrow.parquet").write_table(table, tmp_path / "in.parquet")
    assert read(tmp_path / "in.parquet") == [EXPECTED]
    assert "fields that are not read: 'day' (1);" in caplog.text


def test_a_saved_folder(table, tmp_path):
    (folder := tmp_path / "train").mkdir()
    for name in "0.arrow", "1.arrow":
        with pytest.importorskip("pyarrow.ipc").new_stream(folder / name, table.schema) as writer:
            writer.write_table(table)
    (folder / "state.json").write_text(json.dumps({"_data_files": [{"filename": "0.arrow"}, {"filename": "1.arrow"}]}))
    assert read(folder) == [EXPECTED] * 2

    with pytest.raises(SetieError, match=r"there is no state\.json"):
        read(tmp_path)
    (tmp_path / "dataset_dict.json").write_text('{"splits": ["train", "test"]}')
    with pytest.raises(SetieError, match=r"give one of them: \S+train, \S+test$"):
        read(tmp_path)


@pytest.mark.parametrize("name", ["in.parquet", "in.arrow"])
@pytest.mark.parametrize("content", [None, b"", b"PAR1 and no more"])
def test_a_damaged_or_missing_file(table, tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SetieError, match=f"{name}: cannot be read: ") as caught:
        read(tmp_path / name)
    assert str(caught.value).count(str(tmp_path)) == 1


def test_without_pyarrow(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.ipc", None)
    with pytest.raises(SetieError, match=r"needs pyarrow; run pip install pyarrow"):
        read(tmp_path / "in.parquet")


@pytest.mark.parametrize(
    ("tags", "features", "message"),
    [
        ([1, 2, 0, 3], None, "the tags are numbers, and the file does not name them"),
        ([1, 2, 0, -1], FEATURES, "the tag -1 has no name"),
        ([1, 2, 0], FEATURES, "there are 4 tokens but 3 tags"),
        (["NNP"] * 4, None, "expected a tag such as O, B-PER or I-PER, not 'NNP'"),
    ],
)
def test_faults(lines, tags, features, message):
    with pytest.raises(SetieError, match=f"in:1: {message}"):
        lines(ROW | {"ner_tags": tags}, features)
