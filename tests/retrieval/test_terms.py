import pytest

from fairseq_setie.retrieval.terms import may_be_misspelt, near_words, terms, title_key


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The cook's (cold) soup: -salt", "cook cold soup salt"),
        ("Amélie in ŁÓDŹ, Straße ＡＢＣ", "amelie lodz strasse abc"),
        ("北京大学，用iPhone", "北 京 大 学 用 iphone 北京 京大 大学"),
        ("北 京", "北 京 北京"),
        ("भारत की राजधानी दिल्ली है।", "भारत राजधानी दिल्ली"),
        ("\u095eिल्म फ\u093cिल्म", "फिल्म फिल्म"),
        ("한국어 문장", "한국어 문장"),
        ("… 🙂 \0", ""),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected.split()


@pytest.mark.parametrize(
    ("title", "key"),
    [("Amélie (film)", "amelie"), ("The Who", "the who"), ("(500) Days", "500 days"), ("(Gone)", "gone"), ("!", "")],
)
def test_title_keys(title, key):
    assert title_key(title) == key


def test_near_words_hold_every_kind_of_typo_in_any_alphabet():
    assert {"sup", "souup", "suop", "soip"} <= set(near_words("soup"))
    assert "soup" not in near_words("soup")
    assert "москва" in near_words("моква")
    assert "दिल्ली" in near_words("दल्ली")
    assert [may_be_misspelt(term) for term in ("suop", "sop", "1984")] == [True, False, False]
