import csv
import re
from dataclasses import replace

import pytest

from fairseq_setie import Argument, Object, Record, SetieError, formats

TEXT = 'Café, "hot";  cold\nsoup'
QUOTED = '"Café, ""hot"";  cold\nsoup"'


@pytest.fixture
def read(tmp_path):
    def read(content, column="text", format="csv"):
        (tmp_path / "in").write_bytes(content.encode())
        return list(formats.read(tmp_path / "in", format, column))

    return read


@pytest.fixture
def flat(tmp_path):
    def flat(*records):
        formats.write(records, tmp_path / "out", "csv")
        assert (tmp_path / "out").read_bytes().startswith(b"\xef\xbb\xbfid,text,")
        with (tmp_path / "out").open(encoding="utf-8-sig", newline="") as file:
            return [{name: cell for name, cell in row.items() if cell} for row in csv.DictReader(file, strict=True)]

    return flat


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("csv", f"id,text\na,{QUOTED}\n"),
        ("csv", f"id;text\na;{QUOTED}"),
        ("csv", f"\ufeff\nid,text \n\na,{QUOTED} \n,\n \n".replace("\n", "\r\n")),
        ("csv", f'id, "text"\na, {QUOTED}\n'),
        ("csv", f"id,TEXT,\na,{QUOTED},\n"),
        ("csv", f"sep=;\nid;text\na;{QUOTED}\n"),
        ("csv", f"Reviews, May\n\nid;text\na;{QUOTED}\n"),
        ("tsv", f"text\tid\n{QUOTED}\ta\n"),
    ],
)
def test_a_table_however_it_is_saved(read, format, content):
    assert read(content, format=format) == [Record("a", TEXT, meta={"id": "a"})]


def test_ids_count_the_files_own_rows(read):
    records = read(f"Reviews\nn,text\n1,{QUOTED}\n,\n\n4,last\n")
    assert [record.id for record in records] == ["1", "4"]


def test_one_column_needs_no_name_and_is_never_split(read):
    records = read(f'Review\nGut, aber kalt; schade\n""\n{QUOTED}\n', None)
    assert records == [Record("1", "Gut, aber kalt; schade"), Record("2", ""), Record("3", TEXT)]


@pytest.mark.parametrize("first", ["The tea was cold.", "Great food", "Awful!", "汤很凉", '"Hot, good"'])
def test_a_text_is_not_taken_for_the_header(read, first):
    with pytest.raises(SetieError, match=r"in:1: is .* the header\? If so, give it as --column"):
        read(f"{first}\nMore\n", None)
    assert [record.text for record in read(f"{first}\nMore\n", first.strip('"'))] == ["More"]


@pytest.mark.parametrize(("name", "said"), [("Review Text", False), ("comments", False), ("Avis_1", True)])
def test_an_unusual_header_is_named(read, caplog, name, said):
    assert [record.text for record in read(f"{name}\nMore\n", None)] == ["More"]
    assert (f"{name!r} was taken for the header" in caplog.text) == said


def test_the_name_of_the_output_chooses_tabs(setie, tmp_path):
    (tmp_path / "in.csv").write_text('text\n"a\tb, c"\n')
    assert setie("convert", tmp_path / "in.csv", "--out", tmp_path / "p.tsv")[0] == 0
    assert (tmp_path / "p.tsv").read_text(encoding="utf-8-sig").startswith("id\ttext\tkind\t")
    assert [record.text for record in formats.read(tmp_path / "p.tsv", "tsv", "text")] == ["a\tb, c"]


def test_tsv_may_leave_quotes_bare(read):
    assert read('text\tn\n"Great" food\t1\n', format="tsv")[0].text == '"Great" food'


def test_no_cell_is_lost_and_empty_texts_are_counted(read, caplog):
    full, short = read(",n,n,text\n0,1,2,a\n3\n")
    assert full.meta == {"column (1)": "0", "n": "1", "n (3)": "2"}
    assert short.text == ""
    assert "rows without a text" in caplog.text


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("a;b\n", None, "in:1: there are several columns; give --column the one that holds the text: 'a', 'b'"),
        ("a,b\n", "c", "in:1: there is no column 'c'; give --column the one that holds the text: 'a', 'b'"),
        ("a,a\n", "a", "in:1: several columns are named 'a'"),
        ('a,b\n1,"x\ny"\n2,hot, cold\n', "b", "in:4: this row has 3 cells"),
        ('a,b\n1,"open\n2,x\n', "b", "in:2: cannot read this row"),
    ],
)
def test_faults(read, content, column, message):
    with pytest.raises(SetieError, match=re.escape(message)):
        read(content, column)


def test_a_column_needs_a_table(read):
    with pytest.raises(SetieError, match="--column needs --format csv or tsv"):
        read("text\n", format="text")


def test_the_flat_table_holds_every_kind(flat):
    text = "Åsa met Bo\nin May"
    who, met, whom = Argument.at(text, "Who", [(0, 3)], "Per"), Argument.at(text, "trigger", [(4, 7)]), Argument("Whom")
    apart = Argument.at(text, "mention", [(0, 3), (8, 10)])
    objects = Object("entity", "Pair", (apart,), 0.5), Object("relation", "Knows", (who, whom))
    event = Object("event", "Meet", (met, whom, who, whom))
    rows = flat(Record("a", text, (*objects, event)), Record("b", "none"))
    assert [",".join(row.values()) for row in rows] == [
        f"a,{text},entity,Pair,0.5,mention,Åsa Bo,0; 8,3; 10",
        f"a,{text},relation,Knows,Who,Per,Åsa,0,3,Whom",
        f'a,{text},event,Meet,trigger,met,4,7,Whom,Who:Per="Åsa"[0:3]; Whom=null',
        "b,none",
    ]
    assert (rows[1]["arg1_end"], rows[1]["arg2_role"], list(rows[2])[-1]) == ("3", "Whom", "other_arguments")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "\t1", "\r1", " =1", "\n=1"])
def test_no_cell_becomes_a_formula(flat, text):
    argument = Argument(text, text=text, type=text)
    [row] = flat(Record(text, text, (Object("event", text, (argument,) * 3),)))
    assert row["text"] == f"'{text}"
    assert all(cell.startswith("'") for name, cell in row.items() if name != "kind")


def test_the_users_columns_are_kept(read, flat):
    [record] = read("ID,shop,label,meta.label,=n,text,change\nx,@A,good,too,=1+1,Tea,-2.5\n")
    entity = Object("entity", "dish", (Argument.at("Tea", "mention", [(0, 3)]),))
    rows = flat(replace(record, objects=(entity, entity)))
    own = {"shop": "'@A", "meta.meta.label": "good", "meta.label": "too", "'=n": "'=1+1", "change": "-2.5"}
    assert len(rows) == 2 and rows[0] == rows[1]
    assert (rows[0]["id"], rows[0]["label"], list(rows[0].items())[-5:]) == ("x", "dish", list(own.items()))
    assert "ID" not in rows[0]


RECORDS = [Record("1", "a"), Record("2", "b", meta={"id": 7, "tags": ["é"], "n": None}), Record("3", "c", meta="-1+1")]


def test_any_meta_becomes_columns(flat):
    assert flat(*RECORDS) == [
        {"id": "1", "text": "a"},
        {"id": "2", "text": "b", "meta.id": "7", "tags": '["é"]'},
        {"id": "3", "text": "c", "meta": "'-1+1"},
    ]


def test_a_stream_has_the_columns_of_its_first_record(capsys, caplog):
    def arriving():
        yield RECORDS[1]
        assert "attributes,meta.id,tags,n\r\n2,b," in capsys.readouterr().out
        yield RECORDS[2]

    formats.stream(arriving(), None, "csv")
    assert capsys.readouterr().out.startswith("3,c,")
    assert "fields of meta left out, since the first record lacks them; with --out FILE all are kept: 1" in caplog.text


def test_a_cell_is_cut_to_what_excel_holds(flat, caplog):
    [row] = flat(Record("a", "x" + "😀" * 20_000))
    assert row["text"] == "x" + "😀" * 16_382 + "…"
    assert "cells cut short" in caplog.text
