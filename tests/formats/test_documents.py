import textwrap
from pathlib import Path

import pytest
from tiny import reviews

from fairseq_setie import SetieError, formats


def texts(path, format="text", **options):
    return {record.id: record.text for record in formats.read(Path(path), format, **options)}


@pytest.fixture
def folder(tmp_path):
    files = {"10.txt": b"Ten.", "2.TXT": b"\xef\xbb\xbfTwo\r\nlines.\r\n\r\nMore.", "b/a.md": b"", ".git/x.txt": b"No."}
    for name, content in files.items():
        (tmp_path / "in" / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / "in" / name).write_bytes(content)
    return tmp_path / "in"


def test_a_folder_gives_a_record_for_each_text_file_and_counts_the_others(folder, caplog):
    (folder / "scan.pdf").write_bytes(b"%PDF")
    assert [*texts(folder).items()] == [("2.TXT", "Two\r\nlines.\r\n\r\nMore."), ("10.txt", "Ten."), ("b/a.md", "")]
    assert "files that were not read" in caplog.text and "scan.pdf" in caplog.text


def test_a_bad_file_of_a_folder_is_named_and_can_be_skipped(folder):
    (folder / "3.txt").write_bytes("é".encode("latin-1"))
    with pytest.raises(SetieError, match=r"3\.txt:1: this is not UTF-8"):
        texts(folder)
    assert [*texts(folder, skip_bad=True)] == ["2.TXT", "10.txt", "b/a.md"]


def test_a_folder_without_text_is_refused(tmp_path):
    with pytest.raises(SetieError, match="holds no file that ends in"):
        texts(tmp_path)


def test_output_cannot_replace_a_file_of_the_folder(folder, setie):
    assert setie("convert", folder, "--format", "text", "--out", folder / "10.txt", "--overwrite")[0] != 0
    assert (folder / "10.txt").read_text() == "Ten."


def test_a_paragraph_is_named_by_its_first_line(folder):
    assert texts(folder / "2.TXT", "paragraphs") == {"1": "Two\nlines.", "4": "More."}
    assert [*texts(folder, "paragraphs")] == ["2.TXT:1", "2.TXT:4", "10.txt:1"]


def test_only_wrapped_prose_gets_the_advice(tmp_path, caplog):
    lines = [record.text for record in reviews()[:40]]
    titles = [f"Steel kettle with a lid, model number {number}" for number in range(9)]
    for each, is_advised in (lines, False), (titles, False), (textwrap.wrap(" ".join(lines), 72), True):
        (tmp_path / "in").write_text("\n".join(each))
        assert len(texts(tmp_path / "in")) == len(each)
        assert ("--format paragraphs" in caplog.text) == is_advised
