import pytest

from fairseq_setie import SetieError, formats
from fairseq_setie.scoring import Rule


@pytest.fixture
def read(tmp_path):
    def read(format, content):
        (tmp_path / "in").write_text(content)
        return list(formats.read(tmp_path / "in", format))

    return read


def test_asqp_gives_strings_and_implicit_terms(read):
    quads = """[['soup', 'food quality', 'negative', "is n't hot "], ('NULL', 'food prices', 'positive', 'NULL')]"""
    first, second = records = read("asqp", f"The soup  is n't hot .#### {quads}\r\n\nOn Monday .####[]")
    assert list(map(str, first.objects)) == [
        'negative[category=food quality](aspect="soup", opinion="is n\'t hot")',
        "positive[category=food prices](aspect=null, opinion=null)",
    ]
    assert (first.text, len(first.tokens), second.objects) == ("The soup is n't hot .", 6, ())
    assert Rule.for_gold(records) == Rule("strings", typed=False, attributes=frozenset({("relation", "category")}))


def test_acos_gives_offsets_and_implicit_terms(read, caplog):
    quads = "1,2 DISPLAY#QUALITY 0 3,5\t-1,-1 LAPTOP#PRICE 2 0,1 \t1,2 FANS&COOLING#GENERAL 1 -1,-1\t"
    first, second = records = read("acos", f"cheap screen is too dim\t{quads}\r\non monday\n")
    assert list(map(str, first.objects)) == [
        'negative[category=DISPLAY#QUALITY](aspect="screen"[6:12], opinion="too dim"[16:23])',
        'positive[category=LAPTOP#PRICE](aspect=null, opinion="cheap"[0:5])',
        'neutral[category=FANS&COOLING#GENERAL](aspect="screen"[6:12], opinion=null)',
    ]
    assert second.objects == () and Rule.for_gold(records).match == "offsets"
    assert "without a quad, which are read as texts that have none: 1 (the first: record 2)" in caplog.text


@pytest.mark.parametrize(
    ("format", "line", "message"),
    [
        ("asqp", "cold soup", "expected a sentence, ####"),
        ("asqp", "cold soup####[['soup', 'food'", "expected a sentence, ####"),
        ("asqp", "cold soup####[['soup', 'food', 'negative']]", "not ['soup', 'food', 'negative']"),
        ("asqp", "cold soup####[['', 'food', 'negative', 'cold']]", "not ['', 'food'"),
        ("asqp", "cold soup####['soup', 'food', 'negative', 'cold']", "not 'soup'"),
        ("asqp", r"cold soup####[['\ud800', 'food', 'negative', 'cold']]", "half of a character"),
        ("acos", "dim screen 1,2 A#B 0 0,1", "a tab before each quad"),
        ("acos", "dim screen\t1,2 A#B 3 0,1", "with 0, 1 or 2"),
        ("acos", "dim screen\t1,3 A#B 0 0,1", "no span of a text of 2 tokens"),
    ],
)
def test_a_fault_is_named(read, format, line, message):
    with pytest.raises(SetieError, match="in:1: ") as caught:
        read(format, line)
    assert message in str(caught.value)
