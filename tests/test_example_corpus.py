"""The bundled review corpus."""

from pathlib import Path

import pytest

from fairseq_setie.formats import read

REVIEWS = Path(__file__).resolve().parents[1] / "examples" / "reviews"
SPLITS = ("train.jsonl", "valid.jsonl", "test.jsonl")


@pytest.mark.parametrize("split", SPLITS)
def test_a_split_holds_triplets_of_whole_words(split):
    records = list(read(REVIEWS / split))
    assert {item.label for record in records for item in record.objects} == {"POS", "NEG", "NEU"}
    assert any(not record.objects for record in records)
    for record in records:
        for item in record.objects:
            assert [argument.role for argument in item.arguments] == ["aspect", "opinion"]
            for argument in item.arguments:
                [(start, end)] = argument.spans
                assert not record.text[start - 1 : start].isalnum(), record.id
                assert not record.text[end : end + 1].isalnum(), record.id


def test_no_sentence_occurs_twice():
    records = [record for split in SPLITS for record in read(REVIEWS / split)]
    records += read(REVIEWS / "new.txt", "text")
    assert len({record.text.lower() for record in records}) == len(records)
