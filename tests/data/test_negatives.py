import pytest
from tiny import annotated

from fairseq_setie import Argument, Object, Record
from fairseq_setie.data.corpus import with_negatives
from fairseq_setie.data.negatives import negatives
from fairseq_setie.io.spool import Spool


def review(text):
    return annotated(text, ("relation", "NEG", ("aspect", "soup"), ("opinion", "cold")))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The soup was cold, and we came on Monday.", {"And we came on Monday ."}),
        ("We had the cold soup, sadly!", {"We had the soup , sadly !", "We had the sadly soup , sadly !"}),
        ("cold soup", set()),
    ],
)
def test_no_object_survives(text, expected):
    made = list(negatives([review(text)] * 20, ["relation"], rate=1, seed=0))
    assert {(record.text, record.objects) for record in made} == {(each, ()) for each in expected}


@pytest.mark.parametrize(("empty", "rate", "adds"), [(0, None, True), (5, None, False), (0, 0, False), (5, 0.5, True)])
def test_they_are_added_only_where_the_data_has_hardly_any(empty, rate, adds):
    records = Spool([review("We had the cold soup today.")] * 50 + [annotated("We came.")] * empty)
    assert (len(with_negatives(records, ["relation"], rate, seed=0)) > len(records)) == adds


def test_arguments_without_offsets_are_avoided_wherever_they_occur():
    item = Object("entity", "e", (Argument("mention", text="soup"),))
    record = Record("1", "The soup came first, we paid at nine, and the soup went back.", (item,))
    assert {each.text for each in negatives([record] * 9, ["entity"], rate=1, seed=0)} == {"We paid at nine ."}


def test_a_record_at_the_limit_gives_one_within_it(monkeypatch):
    record = review("cold soup/rice/tea/milk/cake/wine")
    for module in ("records", "data.negatives"):
        monkeypatch.setattr(f"fairseq_setie.{module}.MAX_CHARACTERS", len(record.text))
    made = list(negatives([record] * 9, ["relation"], rate=1, seed=0))
    assert len(made) == 9
    assert all(20 < len(each.text) <= len(record.text) for each in made)


def test_they_are_not_added_where_a_text_without_arguments_can_have_an_object():
    implied = annotated("It went back.", ("relation", "NEG", ("aspect", ""), ("opinion", "")))
    records = Spool([review("We had the cold soup today.")] * 50 + [implied] * 5)
    assert len(with_negatives(records, ["relation"], None, seed=0)) == len(records)
