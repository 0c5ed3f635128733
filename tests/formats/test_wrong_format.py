"""The wrong --format names the right one."""

import json
from pathlib import Path

import pytest

from fairseq_setie import SetieError, formats

WORDS, TEXT = ["Mira", "left"], "Mira left"
TERM = {"from": 0, "to": 1}
ITEMS = {
    "jsonl": {
        "text": TEXT,
        "objects": [{"kind": "entity", "label": "X", "arguments": [{"role": "m", "text": "Mira"}]}],
    },
    "label-studio": {"data": {"text": TEXT}, "annotations": [{"result": []}]},
    "doccano": {"text": TEXT, "label": [[0, 4, "PER"]]},
    "prodigy": {"text": TEXT, "spans": [{"start": 0, "end": 4, "label": "PER"}]},
    "bartabsa": {"words": WORDS, "aspects": [TERM | {"polarity": "POS"}], "opinions": [TERM]},
    "casrel": {"text": TEXT, "triple_list": [["Mira", "did", "left"]]},
    "docred": {"sents": [WORDS], "vertexSet": []},
    "rebel": {"text": TEXT, "triples": []},
    "dygie": {"doc_key": "d", "sentences": [WORDS], "ner": [[[0, 0, "PER"]]]},
    "genia": {"tokens": WORDS, "entity_mentions": [{"start": 0, "end": 1, "entity_type": "PER"}]},
    "spert": {"tokens": WORDS, "entities": [{"start": 0, "end": 1, "type": "PER"}]},
    "uie": {"text": TEXT, "tokens": WORDS, "entity": [{"type": "PER", "offset": [0]}]},
    "tokens": {"tokens": WORDS, "ner_tags": ["B-PER", "O"]},
}
FILES = {name: json.dumps(item) + "\n" for name, item in ITEMS.items()} | {
    "aste": "Cold soup####[([1], [0], 'NEG')]\n",
    "aste-v1": "Cold soup####Cold=O soup=T-NEG####Cold=S soup=O\n",
    "asqp": "Cold soup####[['soup', 'food quality', 'negative', 'Cold']]\n",
    "acos": "dim screen\t1,2 DISPLAY#QUALITY 0 0,1\n",
    "pubtator": "7|t|Mira left\n7|a|Gone.\n7\t0\t4\tMira\tPER\n",
    "conll": "# id 1\nMira _ _ B-PER\nleft _ _ O\n",
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("right", FILES)
def test_every_other_format_names_the_right_one(right, caplog):
    Path("in").write_text(FILES[right])
    for given in FILES:
        caplog.clear()
        try:
            list(formats.read(Path("in"), given))
            said = caplog.text
        except SetieError as error:
            said = str(error)
        assert (f"looks like another format; pass --format {right}" in said) == (given != right), given
        assert given != right or not said


@pytest.mark.parametrize(
    ("file", "right"), [("a.ann", "brat"), ("state.json", "tokens"), ("dataset_dict.json", "tokens")]
)
def test_a_folder(setie, file, right):
    Path(file).write_text("")
    status, _, err = setie("convert", ".")
    assert status == 1 and err.endswith(f"pass --format {right}\n")


def test_the_wrong_format_is_one_fault_and_is_not_skipped(setie):
    Path("in").write_text(FILES["aste"] * 30)
    status, out, err = setie("convert", "in", "--skip-bad")
    assert (status, out, len(err.splitlines())) == (1, "", 2)


def test_predictions_have_their_own_flag(setie):
    Path("in").write_text(FILES["aste"])
    assert setie("score", "in", "in", "--format", "aste")[2].endswith("pass --pred-format aste\n")


def test_text_is_questioned_only_if_it_was_assumed(caplog):
    Path("in").write_text(FILES["doccano"])
    with pytest.raises(SetieError, match=r"pass --format doccano to read records, or .* as it stands$"):
        list(formats.read(Path("in"), "text", assumed=True))
    Path("in").write_text(FILES["pubtator"])
    assert len(list(formats.read(Path("in"), "text"))) == 3 and not caplog.text
    assert len(list(formats.read(Path("in"), "text", assumed=True))) == 3 and "--format pubtator" in caplog.text


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("jsonl", '{"text": "a"}\n'),
        ("text", "Blood type O\nis rare.\n"),
        ("dygie-gold", '{"doc_key": 1, "sentences": []}'),
    ],
)
def test_a_file_without_objects_is_left_in_peace(caplog, format, content):
    Path("in").write_text(content)
    list(formats.read(Path("in"), format, assumed=True))
    assert not caplog.text
