import re

import pytest
from tiny import annotated

from fairseq_setie import Record, formats
from fairseq_setie.errors import SetieError
from fairseq_setie.formats import tags


def marked(text, **phrases):
    return annotated(text, *(("entity", label, ("mention", phrase)) for label, phrase in phrases.items()))


RECORDS = [marked("in New York.", LOC="New York"), Record("2", ""), marked("Ann", PER="Ann")]


def test_round_trip(tmp_path):
    formats.write(RECORDS, tmp_path / "out", "tags")
    assert (tmp_path / "out").read_text() == "O\nB-LOC\nI-LOC\nO\n\n\nB-PER\n\n"
    assert list(tags.read(tmp_path / "out", [Record(each.id, each.text) for each in RECORDS])) == RECORDS


def test_headers_and_other_line_ends_are_accepted(tmp_path):
    (tmp_path / "in").write_bytes(b"\r\n# id 1\r\nO\r\nB-LOC \r\nI-LOC\r\n_\r\n\r\n# id 3\r\nI-PER")
    assert list(tags.read(tmp_path / "in", RECORDS)) == RECORDS
    assert list(tags.read(tmp_path / "in", RECORDS, strict=True))[2].objects == ()


def test_strict_wants_an_end_where_the_scheme_marks_ends(tmp_path):
    (tmp_path / "in").write_text("O\nB-LOC\nI-LOC\nO\n\nS-PER")
    assert [len(record.objects) for record in tags.read(tmp_path / "in", RECORDS, strict=True)] == [0, 0, 1]


def test_no_word_is_split(capsys, caplog):
    formats.write([marked("antiviral drugs", A="anti", B="viral drugs")], None, "tags")
    assert capsys.readouterr().out == "B-A\nO\n\n"
    assert "share no word: 1" in caplog.text and "widened to whole words: 1" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\nO\nO\n\nO", "in:2: there are 2 tags for the 4 words of record 1"),
        ("O\nO\nO\nO", "in: there are 0 tags for the 1 words of record 3"),
        ("O\nO\nO\nO\n\nO\n\nO", "in:8: the tags go on after gold's last record"),
        ("O\nNew B-LOC", "in:2: expected only a tag"),
    ],
)
def test_faults(tmp_path, content, message):
    (tmp_path / "in").write_text(content)
    with pytest.raises(SetieError, match=re.escape(message)):
        list(tags.read(tmp_path / "in", RECORDS))
