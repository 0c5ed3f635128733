import pytest

from fairseq_setie import Record, SetieError, formats

DOCUMENT = """\
7|t|Tea | rash
7|a|Both rash and itch follow tea.
7\t37\t40\ttea\tChemical\tC1
7\t0\t3\tTea\tChemical\tC1\t
7\t16\t29\trash and itch\tDisease\tD1|D2\trash|itch
7\t6\t10\trash\tDisease
7\tCID\tC1\tD2\tNovel
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "in").write_bytes(content.encode())
        return list(formats.read(tmp_path / "in", "pubtator"))

    return read


def test_a_relation_links_the_mentions_of_two_concepts(read, caplog):
    [record] = read(DOCUMENT)
    assert (record.id, record.text) == ("7", "Tea | rash Both rash and itch follow tea.")
    *entities, link = record.objects
    assert [item.arguments[0].text for item in entities] == ["tea", "Tea", "rash and itch", "rash"]
    assert str(link) == 'CID(head:Chemical="Tea"[0:3], tail:Disease="rash and itch"[16:29])'
    assert (link.arguments[0].mentions, caplog.messages) == (((37, 40),), [])


@pytest.mark.parametrize(("concepts", "wanted"), [("D1,D2", "D2"), ("p|SUB|A|1|G;D1", "p|SUB|A|1|G")])
def test_other_lists_of_concepts(read, concepts, wanted):
    [record] = read(DOCUMENT.replace("D1|D2", concepts).replace("D2\tNovel", wanted))
    assert record.objects[-1].arguments[1].text == "rash and itch"


def test_spaces_after_the_title_count_only_if_the_offsets_do(read):
    assert read(DOCUMENT.replace("\n", " \n")) == read(DOCUMENT)
    [record] = read("7|t|Tea \n7|a|A rash\n7\t7\t11\trash\tDisease\n")
    assert (record.text, record.objects[0].arguments[0].text) == ("Tea  A rash", "rash")


def test_a_concept_without_a_mention_is_implicit(read, caplog):
    [record] = read(DOCUMENT + "7\tCID\tC9\tD1\n")
    assert record.objects[-1].arguments[0].implicit
    assert "is implicit: 1" in caplog.text


@pytest.mark.parametrize("gap", ["", "\n", " \n\n"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_documents_however_they_are_separated(read, gap, end):
    assert read(f"\ufeff{DOCUMENT}{gap}8|t|Alone\n8|a|".replace("\n", end)) == [*read(DOCUMENT), Record("8", "Alone")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (DOCUMENT + "8\t0\t3\tTea\tChemical\n", "in:8: this line belongs to document '8'"),
        (DOCUMENT + "7 0 3 Tea Chemical\n", "in:8: expected `ID"),
        (DOCUMENT + "7\t0\tx\tTea\tChemical\n", "in:8: expected `ID"),
        (DOCUMENT + "7|a|More\n", "in:8: document 7 has a second abstract"),
        (DOCUMENT.replace("|t|", "|t|New: "), "in:3: the offsets of 'tea' cover"),
    ],
)
def test_faults(read, content, message):
    with pytest.raises(SetieError, match=message):
        read(content)
