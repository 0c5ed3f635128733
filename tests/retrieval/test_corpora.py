import gzip
import json
import logging

import pytest

from fairseq_setie import SetieError
from fairseq_setie.retrieval.corpora import Document, read_corpus

KILT = {
    "_id": "9",
    "wikipedia_id": "12",
    "wikipedia_title": "Soup",
    "text": ["Soup\n", "Soup is food.\n", "Section::::Kinds.\n", "BULLET::::- Broth\n"],
}
LAYOUTS = {
    "beir": ('{"_id": "a", "title": "Soup", "text": "Hot.", "metadata": {}}', ("a", "Soup", "Hot.")),
    "pyserini": ('{"id": 0, "contents": "Hot."}', ("0", "", "Hot.")),
    "no text": ('{"_id": "a", "title": null, "text": ""}', ("a", "", "")),
    "kilt": (json.dumps(KILT), ("12", "Soup", "Soup is food.\nKinds.\nBroth")),
    "passages": ('7\t"Hot\rsoup', ("7", "", '"Hot\rsoup')),
    "documents": ("D7\thttp://example.org\tSoup\tHot.", ("D7", "Soup", "Hot.")),
    "titles as ids": ("Hot soup\tIt is food.", ("Hot soup", "", "It is food.")),
    "words": ("word-0001\tsoup", ("word-0001", "", "soup")),
    "no body": ("D7\thttp://example.org\tSoup\t", ("D7", "Soup", "")),
}


@pytest.mark.parametrize("name", ["corpus", "corpus.gz"])
@pytest.mark.parametrize("frame", ["{}", "\ufeff{}\r\n", "\n{}\n\n"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout, frame, name):
    line, expected = LAYOUTS[layout]
    content = frame.format(line).encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    assert list(read_corpus(tmp_path / name)) == [Document(*expected)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"id": 1, "text": "a"}\n{"id": 2, "te', "2: invalid JSON"),
        (b'{"text": "a"}', "1: a document needs a string or a whole number"),
        (b'{"id": 1, "body": "a"}', "1: a document needs 'text' or 'contents'"),
        (b'{"id": 1, "text": ["a"]}', "1: 'text' must be a string"),
        (b'{"id": 1, "text": "\\ud800"}', "1: a .u escape"),
        (b'[{"id": 1, "text": "a"}]', "1: expected one whole JSON object on each line"),
        (b"Just prose.", "1: expected a JSON object, or 2 columns"),
        (b"1\ta\n\n2\ta\tb", "3: expected 2 columns"),
        (b"1\ta\n\tb", "2: the first column"),
        (b"1\ta\n2\t\xe9", "2: this is not UTF-8"),
        (b'"1"\t"a"', "1: the first column"),
        (b"My corpus\t\n1\ta", "1: the first column"),
        (b"1\ta\r2\tb\r3\tc", "1: the lines end in CR"),
        (b"text\tid\nHot.\t1", "1: the columns must be"),
        (b"Soup is hot.\td1\nTea is too.\td2", "1: the columns look swapped"),
        (b"sentence\tkey\nSoup is hot.\t1", "2: the columns look swapped"),
        ("汤很凉\t1".encode(), "1: the columns look swapped"),
        (b"D1\tSoup\thttp://example.org\tHot.", "1: the columns look swapped"),
        (b'{"id": 1, "text": "a", "more": ' + b"[" * 900 + b"]" * 900 + b"}", "1: JSON may nest at most 100"),
    ],
)
def test_a_malformed_line_is_named(tmp_path, content, message):
    (tmp_path / "corpus").write_bytes(content)
    with pytest.raises(SetieError, match=f"corpus:{message}"):
        list(read_corpus(tmp_path / "corpus"))


def test_a_folder_holds_texts_and_shards_and_what_is_left_out_is_said(tmp_path, caplog):
    caplog.set_level(logging.INFO, "fairseq_setie")
    (tmp_path / "b").mkdir()
    (tmp_path / "a.txt").write_text("One.")
    (tmp_path / "b" / "c.txt.gz").write_bytes(gzip.compress(b"Two."))
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    (tmp_path / "d.tsv").write_text("id\ttext\n3\tThree.\n")
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    assert list(read_corpus(tmp_path)) == [("a.txt", "", "One."), ("b/c.txt", "", "Two."), ("3", "", "Three.")]
    assert all(f"{name}: left out" in caplog.text for name in (".DS_Store", "loop", "d.tsv:1"))
    (tmp_path / "e.png").write_bytes(b"\0\1")
    with pytest.raises(SetieError, match=r"e\.png: this is not UTF-8"):
        list(read_corpus(tmp_path))


def test_the_queries_of_a_beir_folder_are_no_documents(tmp_path):
    for name in "corpus", "queries":
        (tmp_path / f"{name}.jsonl").write_text(json.dumps({"_id": name, "text": "a"}))
    assert [document.id for document in read_corpus(tmp_path)] == ["corpus"]
