import gzip
import re

import pytest

from fairseq_setie import formats
from fairseq_setie.errors import SetieError
from fairseq_setie.records import Argument, Object, Record

TEXT = "Ada met\r\nBob and Eve"
ADA, MET, BOB, EVE = '"Ada"[0:3]', '"met"[4:7]', '"Bob"[9:12]', '"Eve"[17:20]'
SPANS = "T1\tPer 0 3\tAda\nT2\tPer 9 12\tBob\nT3\tPer 17 20\tEve\n"


@pytest.fixture
def read(tmp_path):
    def read(files, path="."):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(gzip.compress(content.encode()) if ".gz" in name else content.encode())
        return list(formats.read(tmp_path / path, "brat"))

    return read


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("", []),
        ("\n \n", []),
        ("T4\tX 4 7;9 12\tmet Bob\n", ['X(mention="met\\r\\nBob"[4:12])']),
        ("T4\tPer 17 20;0 3\tEve Ada\r\n", ['Per(mention="Ada Eve"[0:3,17:20])']),
        ("T4 Per 0 3 Ada\rT5\tPer 0 3\n", [f"Per(mention={ADA})"] * 2),
        ("R1\tKnows Arg2:T2 Arg1:T1\t\n", [f"Knows(head:Per={ADA}, tail:Per={BOB})"]),
        ("*\tOR T3 T1 T2\n", [f"OR(head:Per={ADA}, tail:Per={BOB})", f"OR(head:Per={BOB}, tail:Per={EVE})"]),
        (
            "E1\tLife:Meet:T4 Who:T1 Who2:T2 Arg1:T3\nE2\tSay:T4 What:E1\nT4\tMeet 4 7\tmet\n",
            [
                f"Life:Meet(trigger={MET}, Who={ADA}, Who={BOB}, Arg1={EVE})",
                f"Say(trigger={MET}, What={MET})",
            ],
        ),
    ],
)
def test_lines(read, lines, expected, caplog):
    [record] = read({"a.txt": TEXT, "a.ann": lines + SPANS})
    people = [f"Per(mention={name})" for name in (ADA, BOB, EVE)]
    assert (record.id, record.text, record.tokens) == ("a", TEXT, None)
    assert [str(item) for item in record.objects] == expected + people
    assert not caplog.text


@pytest.mark.parametrize(
    ("txt", "ann", "path"),
    [
        ("a.1.txt", "a.1.ann", "a.1.txt"),
        ("a.1.txt", "a.1.ann", "a.1.ann"),
        ("a.1.txt.gz", "a.1.ann.gz", "."),
        *(("text/a.1.txt", "original/a.1.ann", path) for path in (".", "text", "original", "original/a.1.ann")),
    ],
)
def test_places(read, txt, ann, path):
    records = read({txt: TEXT, ann: SPANS, "._a.txt": "", "annotation.conf": ""}, path)
    assert [(record.id, len(record.objects)) for record in records] == [("a.1", 3)]


def test_offsets_are_trusted_with_one_warning(read, caplog):
    records = read(
        {f"{id}.{end}": content for id in (10, 2) for end, content in [("txt", TEXT), ("ann", "T1\tX 4 7\tMet")]}
    )
    assert [(record.id, record.objects[0].arguments[0].text) for record in records] == [
        ("2", "met"),
        ("10", "met"),
    ]
    [message] = caplog.messages
    assert re.search(r"differ.*: 2 \(the first: .*2\.ann:1\)", message)


@pytest.mark.parametrize(
    ("text", "offsets"),
    [
        ("Zoë 😀\r\nmet\r\nBob", "12 15"),
        ("Zoë 😀\r\nmet\r\nBob", "10 13"),  # annotated with LF
        ("Zoë 😀\nmet\nBob", "12 15"),  # annotated with CRLF
        ("\ufeffZoë 😀\nmet\nBob", "10 13"),
        ("\ufeffZoë 😀\nmet\nBob", "11 14"),  # the byte-order mark counts
        ("\ufeffZoë 😀\r\nmet\r\nBob", "11 14"),
        ("Zoë 😀\nmet\nBob", "11 14"),  # UTF-16
        ("Zoë 😀\nmet\nBob", "14 17"),  # UTF-8
    ],
)
def test_the_recorded_text_shows_how_offsets_count(read, text, offsets, caplog):
    [record] = read({"a.txt": text, "a.ann": f"T1\tPer {offsets}\tBob\n"})
    assert record.text == text.removeprefix("\ufeff")
    assert record.objects[0].arguments[0].spans == ((len(record.text) - 3, len(record.text)),)
    assert not caplog.text


def test_a_text_that_was_edited_since_is_refused(read):
    with pytest.raises(SetieError, match=r"a.ann:1: the offsets of 'Ada' cover 'And', and most"):
        read({"a.txt": f"And then {TEXT}", "a.ann": SPANS})


@pytest.mark.parametrize("path", [".", "a.a2"])
def test_bionlp_divides_the_annotations(read, path):
    [record] = read({"a.txt": TEXT, "a.a1": SPANS, "a.a2": "T4\tMeet 4 7\tmet\nE1\tMeet:T4 Who:T1"}, path)
    assert [str(item) for item in record.objects[2:]] == [f"Per(mention={EVE})", f"Meet(trigger={MET}, Who={ADA})"]


def test_what_objects_cannot_hold_is_counted(read, caplog):
    more = "A1\tNegated T9\nM1\tLevel T1 a\nA2\tLevel T1 b\n"
    more += "#1\tAnnotatorNotes T1\tnote\nN1\tReference T1 db:1\tAda\nN2\tR T2 d:2"
    assert len(read({"a.txt": TEXT, "a.ann": SPANS + more})[0].objects) == 3
    attributes, remarks = caplog.messages
    assert re.search(r"^attributes .*: 2 \(.*a.ann:4", attributes) and "notes left out: 3 (" in remarks


def test_writer_keeps_to_what_brat_accepts(read, tmp_path, caplog):
    text = "Ada \r\nKing\u2028Noel died"
    died, who = Argument.at(text, "trigger", [(16, 20)]), Argument.at(text, "Who:x", [(0, 15)])
    overlapping = Object("entity", "X", (Argument.at(text, "mention", [(16, 19), (17, 20)]),))
    formats.write([Record("r", text, (Object("event", "Life:Die", (died, who)), overlapping))], tmp_path / "o", "brat")
    assert (tmp_path / "o/r.ann").read_text().splitlines() == [
        "T1\tX 16 19;19 20\tdie d",
        "T2\tLife_Die 16 20\tdied",
        "T3\tWho_x 0 3;6 10;11 15\tAda King Noel",
        "E1\tLife_Die:T2 Who_x:T3",
    ]
    assert "colons became _" in caplog.text
    assert read({}, "o")[0].objects[-1].arguments[1].spans == who.spans


def test_text_without_annotations(read, caplog):
    assert read({"a.txt": TEXT}) == [Record("a", TEXT)]
    assert "without an .ann" in caplog.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("T4\tPer 3\tAda", "expected a span"),
        ("T4\tPer 3 99\tAda", "outside the 20 characters"),
        ("T1\tPer 0 3\tAda", "T1 is defined twice"),
        ("R1\tKnows Arg1:T1 Arg2:T9", "T9 is no span"),
        ("R1\tKnows Arg1:T1", "expected a relation"),
        ("E1", "expected links"),
        ("*\tOR T1", "expected an equivalence"),
        ("And so on", "expected a line that starts with"),
    ],
)
def test_faults(read, line, cause):
    with pytest.raises(SetieError, match=f"a.ann:4: .*{cause}"):
        read({"a.txt": TEXT, "a.ann": SPANS + line})


@pytest.mark.parametrize(("files", "cause"), [({}, "expected a .txt"), ({"a.ann": ""}, "no a.txt")])
def test_missing_files(read, files, cause):
    with pytest.raises(SetieError, match=cause):
        read(files)


def test_round_trip(read, tmp_path, caplog):
    more = "T4\tX 0 3;4 12\nT5\tMeet 4 7\nR1\tKnows Arg1:T1 Arg2:T4\nE1\tMeet:T5 Who:T1 Who2:T2\n"
    records = read({"a.txt": TEXT, "a.ann": SPANS + more})
    formats.write(records, tmp_path / "out", "brat")
    assert read({}, "out") == records
    assert not caplog.text


def test_ids_neither_escape_nor_collide(tmp_path):
    ids = ["../up", "/root", "", ".", "a", "a-2", "A", "a", "a-2", "nul\0", "長" * 200, "長" * 201]
    formats.write([Record(id, str(number)) for number, id in enumerate(ids)], tmp_path / "out", "brat")
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]
    assert sorted(int(record.text) for record in formats.read(tmp_path / "out", "brat")) == list(range(len(ids)))


def test_writer_counts_objects_without_offsets(tmp_path, caplog):
    ada, bob = Argument.at(TEXT, "aspect", [(0, 3)]), Argument.at(TEXT, "opinion", [(9, 12)])
    objects = [Object("relation", "so so", (ada, other)) for other in (bob, Argument("opinion"))]
    formats.write([Record("r", TEXT, tuple(objects))], tmp_path, "brat")
    assert (tmp_path / "r.ann").read_text() == "T1\taspect 0 3\tAda\nT2\topinion 9 12\tBob\nR1\tso_so Arg1:T1 Arg2:T2\n"
    assert ": 1 (the first: record r)" in caplog.text
