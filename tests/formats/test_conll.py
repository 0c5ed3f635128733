import gzip
import re

import pytest

from fairseq_setie import formats
from fairseq_setie.errors import SetieError
from fairseq_setie.formats import bio, conll
from fairseq_setie.records import Argument, Object, Record


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "in").write_bytes(content.encode())
        return list(conll.read(tmp_path / "in", **options))

    return read


def entities(record):
    return [(item.label, item.arguments[0].text) for item in record.objects]


@pytest.mark.parametrize(
    ("tags", "repaired", "strict"),
    [
        ("B-X I-X O B-X B-X", [(0, 1, "X"), (3, 3, "X"), (4, 4, "X")], None),
        ("O I-X I-X B-X", [(1, 2, "X"), (3, 3, "X")], [(3, 3, "X")]),
        ("B-X I-Y I-X", [(0, 0, "X"), (1, 1, "Y"), (2, 2, "X")], [(0, 0, "X")]),
        ("S-X B-X I-X E-X E-X", [(0, 0, "X"), (1, 3, "X"), (4, 4, "X")], [(0, 0, "X"), (1, 3, "X")]),
        ("U-a-b B-X M-X L-X", [(0, 0, "a-b"), (1, 3, "X")], None),
        ("B I _", [(0, 1, "entity")], None),
    ],
)
def test_tags(tags, repaired, strict):
    assert bio.decode(tags.split()) == repaired
    assert bio.decode(tags.split(), strict=True) == (strict or repaired)


@pytest.mark.parametrize(
    "content",
    [
        "New B-LOC\nYork I-LOC\n, O\n",
        "\ufeff\r\nNew\tB-LOC\t\r\nYork\tI-LOC\r\n,\tO\r\n \r\n\r\n",
        "New   _ _ B-LOC\nYork  _ _ E-LOC\n,     _ _ O",
        "-DOCSTART- -X- -X- O\n\nNew NNP B-NP I-LOC\nYork NNP I-NP I-LOC\n, , O O\n",
        "# I wrote this\n1\tNew\tB-LOC\t-\t_\n2\tYork\tI-LOC\t-\t_\n3\t,\tO\t-\t_\n",
        "# a comment of its own\n\nNew|NNP|B-LOC\nYork|NNP|I-LOC\n,|,|O\n",
        "New,B-LOC\nYork,I-LOC\n,,O\n",
        'New,B-LOC\nYork,I-LOC\n",",O\n',
    ],
)
def test_layouts(read, content, caplog):
    [record] = read(content)
    assert (record.id, record.text, record.tokens) == ("1", "New York ,", ((0, 3), (4, 8), (9, 10)))
    assert entities(record) == [("LOC", "New York")]
    assert not caplog.text


@pytest.mark.parametrize("content", ["a _ _ _\nb _ _ _", "a _ _\nb _ _", "a DT B-NP _\nb NN I-NP _", "a\nb"])
def test_unlabelled(read, content):
    assert [(record.text, record.objects) for record in read(content)] == [("a b", ())]


@pytest.mark.parametrize(
    ("content", "text", "id", "meta"),
    [
        ("# id x1\tdomain=en corrupt=True\na _ _ O", "a", "x1", {"domain": "en", "corrupt": "True"}),
        ("# sent_id = 7\n# text = a b\na O", "a", "7", {"sent_id": "7", "text": "a b"}),
        ("# id x B-1\n# _ _ O\na _ _ O\n#b _ _ O", "# a #b", "x B-1", None),
        ("#\tO\n\u00a0\tO\na b\tO", "# \u00a0 a b", "1", None),
        ("# _ _ O", "#", "1", None),
        ("# id x", "", "x", None),
        ("1 _ _ O", "1", "1", None),
    ],
)
def test_headers_and_odd_tokens(read, content, text, id, meta):
    assert [(record.text, record.id, record.meta) for record in read(content)] == [(text, id, meta)]


def test_strict(read):
    assert entities(read("a O\nb I-X")[0]) == [("X", "b")]
    assert entities(read("a O\nb I-X", strict=True)[0]) == []


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B-X I-X S-Y", ["c"]),
        ("B-X O U-Y", ["c"]),
        ("B-X E-X B-Y", ["a b"]),
        ("B-X E-Y O", []),
        ("B-X I-X B-Y", ["a b", "c"]),
    ],
)
def test_strict_wants_an_end_where_the_scheme_marks_ends(read, tags, expected):
    [record] = read("".join(f"{word} {tag}\n" for word, tag in zip("abc", tags.split(), strict=True)), strict=True)
    assert [text for _, text in entities(record)] == expected


def test_the_whole_file_shows_the_scheme(read):
    assert read("a B-X\n\n" * 60 + "b S-X", strict=True)[0].objects == ()


@pytest.mark.parametrize(
    "content",
    [
        "#\thttp://example.org/a\t[2014-01-01]\n1\tFC\tB-ORG\tO\n2\tUlm\tI-ORG\tB-LOC\n3\tO\tO\tO\n",
        "FC NNP B-NP B-ORG O\nUlm NNP I-NP I-ORG B-LOC\nO UH O O O\n",
        "FC FC B-ORG _\nUlm Ulm I-ORG B-LOC\nO O _ _\n",
    ],
)
def test_every_level_of_tags_is_read(read, content):
    assert entities(read(content)[0]) == [("ORG", "FC Ulm"), ("LOC", "Ulm")]


def test_a_level_may_start_late(read):
    assert entities(read("a B-X O\n\n" * 60 + "b B-X B-Y")[-1]) == [("X", "b"), ("Y", "b")]


def test_gold_beside_predictions_is_not_taken_for_levels(read):
    gold = read("a B-X\nb B-Y")
    assert entities(read("a B-X B-X\nb B-Y O", gold=gold)[0]) == [("X", "a")]
    assert entities(read("a B-X O\nb B-Y B-Z", gold=gold)[0]) == [("Z", "b")]
    with pytest.raises(SetieError, match="in: two columns of tags mark the same entities"):
        read("a B-X B-X\nb B-Y O")
    with pytest.raises(SetieError, match="repeat gold, and the last mark nothing"):
        read("a B-X O\nb B-Y O", gold=gold)


@pytest.mark.parametrize(
    "content",
    [
        "\t O\na B-X\n  O\nb B-Y",
        "\tO\na\tB-X\n \tO\nb\tB-Y",
        "  _ _ O\na _ _ B-X\n\t _ _ O\nb _ _ B-Y",
        "1\t \tO\n2\ta\tB-X\n3\t\tO\n4\tb\tB-Y",
    ],
)
def test_a_token_may_be_blank(read, tmp_path, content):
    [record] = read(content)
    assert (record.text, entities(record)) == ("  a   b", [("X", "a"), ("Y", "b")])
    formats.write([record], tmp_path / "out", "conll")
    assert list(conll.read(tmp_path / "out")) == [record]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a O\n\nb PER", "in:3: expected a tag such as O, B-PER, I-PER or _, not 'PER'"),
        ("a O\nb", "in:2: expected 2 columns"),
        ("a O\nb B-", "in:2: expected a tag"),
        ("\nO\nB-X", "in:2: the file has tags but no tokens"),
        ('{"text": "a"}', "in:1: expected a tag"),
    ],
)
def test_faults(read, content, message):
    with pytest.raises(SetieError, match=re.escape(message)):
        read(content)


def test_round_trip(read, tmp_path):
    records = read("# id a b\tdomain=zh\n# _ _ B-X\n京 _ _ B-X\n城 _ _ I-X\n\n# id empty\n\nc _ _ O\n")
    formats.write(records, tmp_path / "out.gz", "conll")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()).startswith(b"# id a b\tdomain=zh\n#\tB-X\n")
    assert list(conll.read(tmp_path / "out.gz")) == records


def test_writer_splits_words_and_counts_what_it_cannot_hold(capsys, caplog):
    text = "antiviral drugs, hot"
    first, both, apart = (Argument.at(text, "mention", spans) for spans in ([(4, 9)], [(4, 15)], [(0, 4), (17, 20)]))
    objects = [Object("entity", "X", (argument,)) for argument in (first, both, apart, Argument("mention"))]
    formats.write([Record("r", text, (*objects, Object("relation", "R", (first, both))))], None, "conll")
    assert capsys.readouterr().out == "# id r\nanti\tO\nviral\tB-X\ndrugs\tI-X\n,\tO\nhot\tO\n\n"
    assert ": 4 (the first: record r)" in caplog.text
