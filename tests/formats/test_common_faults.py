"""Faults that readers of text are prone to."""

import json

import pytest

from fairseq_setie import SetieError, formats

WITH_TEXT = {
    "text": "{}",
    "csv": "text\n{}",
    "tsv": "text\n{}",
    "jsonl": '{{"text": "{}"}}',
    "aste": "{}####[]",
    "conll": "{}\tO",
}
UNTOKENISED = ["text", "csv", "tsv", "jsonl"]
WORDS = ["😀", "cafe\u0301", "İ汤", "soup"]
TEXT = " ".join(WORDS)


@pytest.fixture
def read(tmp_path):
    def read(format, content, encoding="utf-8"):
        (tmp_path / "in.ann").write_bytes(content.encode(encoding))
        return list(formats.read(tmp_path / "in.ann", format))

    return read


@pytest.mark.parametrize("format", WITH_TEXT)
@pytest.mark.parametrize("end", ["", "\n", "\r\n"])
def test_a_last_newline_invents_no_record(read, format, end):
    assert [record.text for record in read(format, WITH_TEXT[format].format("soup") + end)] == ["soup"]


@pytest.mark.parametrize("format", UNTOKENISED)
def test_a_double_space_is_kept(read, format):
    assert read(format, WITH_TEXT[format].format("cold  soup"))[0].text == "cold  soup"


def test_a_double_space_is_no_token(read):
    [record] = read("aste", "cold  soup####[([1], [0], 'NEG')]")
    assert [argument.text for argument in record.objects[0].arguments] == ["soup", "cold"]


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("aste", f"{TEXT}####[([3], [1], 'POS')]"),
        ("conll", "".join(f"{word} {'B-X' if word == 'soup' else 'O'}\n" for word in WORDS)),
        ("spert", json.dumps({"tokens": WORDS, "entities": [{"type": "X", "start": 3, "end": 4}]})),
        ("brat", "T1\tX 11 15\tsoup\n"),
    ],
)
def test_offsets_do_not_drift_after_other_scripts(read, tmp_path, format, content):
    (tmp_path / "in.txt").write_bytes(TEXT.encode())
    [record] = read(format, content)
    argument = record.objects[0].arguments[0]
    assert (record.text, argument.spans, argument.text) == (TEXT, ((11, 15),), "soup")


@pytest.mark.parametrize("format", WITH_TEXT)
@pytest.mark.parametrize("text", ["#", "#1"])
def test_a_hash_is_no_comment(read, format, text):
    assert [record.text for record in read(format, WITH_TEXT[format].format(text))] == [text]


@pytest.mark.parametrize("format", WITH_TEXT)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused(read, format, encoding):
    with pytest.raises(SetieError, match=r"in.ann:[12]: this is not UTF-8 text; save the file as UTF-8"):
        read(format, WITH_TEXT[format].format("café"), encoding)
