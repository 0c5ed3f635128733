import pytest

from fairseq_setie.retrieval.corpora import Document
from fairseq_setie.retrieval.index import Hit
from fairseq_setie.retrieval.passages import definition_of, leading, lexically_best, passages_of, sampled


def hit(text, title=""):
    return Hit(Document("d", title, text), 1.0)


@pytest.mark.parametrize(
    ("title", "text", "expected"),
    [
        ("", "One two. Three four. Five six.", ["One two. Three four.", "Five six."]),
        ("", "Dr. Lee ate the soup. It was cold.", ["Dr. Lee ate the soup.", "It was cold."]),
        ("", "A heading of sorts\n\nThe line is\nwrapped.", ["A heading of sorts", "The line is wrapped."]),
        ("", "北京很大。上海也大。", ["北京很大。", "上海也大。"]),
        ("", "यह एक शहर है। वह नदी है।", ["यह एक शहर है।", "वह नदी है।"]),
        ("", "a b c d e f g h i", ["a b c d", "e f g h", "i"]),
        ("Soup", "Soup is hot food. Soups are wet.", ["Soup is hot food.", "Soup: Soups are wet."]),
        ("Soup", " ", ["Soup"]),
        ("", "", []),
    ],
)
def test_passages_of_four_words(title, text, expected):
    assert [passage.text for passage in passages_of(hit(text, title), 4)] == expected


@pytest.mark.parametrize("text", ["x" * 5000, "字" * 5000, "Go on. " * 500, "?! " * 500, "a.\n\n\n(b\r\nc \u2028“d"])
def test_passages_lose_nothing_and_are_bounded(text):
    bodies = [passage.body for passage in passages_of(hit(text), 40)]
    assert "".join("".join(bodies).split()) == "".join(text.split())
    assert all(0 < len(body) <= 40 * 31 for body in bodies)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ada ( /ˈeɪdə/ ( listen ) ; 1815 ) was an English writer . She wrote .", "Ada was an English writer ."),
        ("Ada is the plant Ada var . minor from Peru . It is red .", "Ada is the plant Ada var . minor from Peru ."),
        ("It is a language for machines. It is old.", "Ada: It is a language for machines."),
    ],
)
def test_definitions(text, expected):
    assert definition_of(hit(text, "Ada"), 40).text == expected


def test_choosing_candidates():
    passages = passages_of(hit("Rain fell. Cold soups. Wind blew."), 2) + passages_of(hit("Snow fell."), 2)
    assert [passage.body for passage in lexically_best("cold tea", passages, 2)] == ["Cold soups.", "Rain fell."]
    assert [passage.body for passage in leading(passages, 3)] == ["Rain fell.", "Cold soups.", "Snow fell."]
    assert sampled("tea", passages, 2, 1) == sampled("tea", passages, 2, 1)
    assert len({tuple(sampled("tea", passages, 2, seed)) for seed in range(20)}) > 1
    assert sorted(sampled("tea", passages, 9, 1)) == sorted(passages)
