import logging
from random import Random

import pytest
from tiny import annotated

from fairseq_setie.data.corpus import read_splits
from fairseq_setie.errors import SetieError
from fairseq_setie.records import KINDS
from fairseq_setie.schema import Schema


def review(label="NEG", text="cold soup", role="aspect", type=None):
    return annotated(text, ("relation", label, (role, "soup", type), ("opinion", "cold")))


def entity(label):
    return annotated("cold soup", ("entity", label, ("mention", "soup")))


def event(role):
    return annotated("cold soup", ("event", "e", ("trigger", "cold"), (role, "soup")))


def numbered(count):
    return [review(text=f"cold soup {number}") for number in range(count)]


@pytest.fixture
def read(tmp_path):
    def call(schema=None, kinds=KINDS, seed=1, needs_valid=True, **splits):
        for split, records in splits.items():
            (tmp_path / split).write_text("\n".join(record.to_json() for record in records), encoding="utf-8")
        spools, schema = read_splits(
            {each: tmp_path / each for each in splits},
            "jsonl",
            schema or Schema(),
            kinds,
            seed,
            needs_valid=needs_valid,
        )
        return {split: [record.text for record in spool] for split, spool in spools.items()}, schema

    return call


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ({"train": [review("NEG"), review("neg"), review("Neg")]}, r"label 'NEG' \(.*train, record 1.*'neg'.*'Neg'"),
        ({"train": [review()], "valid": [review("neg")]}, r"'NEG' \(.*train.*'neg' \(.*valid"),
        ({"train": [review()] * 2, "test": [review("neg")]}, r"'neg' \(.*test"),
        ({"train": [review(), review(role="Aspect")]}, "relation role 'aspect'.*'Aspect'"),
        ({"train": [event("place"), event("PLACE")]}, "event role 'place'.*'PLACE'"),
        ({"train": [review(type="Food"), review(type="food")]}, "entity type 'Food'.*'food'"),
        ({"train": [review(type="Food"), entity("FOOD")]}, "entity type 'Food'.*'FOOD'"),
        ({"train": [entity("Café"), entity("Cafe\u0301")]}, "entity type 'Café'"),
        ({"train": [review()] * 2, "schema": Schema(relations={"NEG ": ["aspect", "opinion"]})}, r"'NEG ' \(the sch"),
        ({"train": [review(), review("neg")], "schema": Schema(names={"neg": "bad"})}, "'NEG'.*'neg'"),
    ],
)
def test_two_spellings_of_one_name_are_refused(read, corpus, message):
    with pytest.raises(SetieError, match=f"(?s){message}.*--schema"):
        read(**corpus)


@pytest.mark.parametrize(
    "schema",
    [
        Schema(names={"NEG": "bad", "neg": "negation"}),
        Schema(relations={x: ["aspect", "opinion"] for x in ("NEG", "neg")}),
    ],
)
def test_a_schema_that_lists_both_spellings_means_two_labels(read, schema):
    assert list(read(schema, train=[review("NEG"), review("neg")])[1].relations) == ["NEG", "neg"]


def test_what_a_schema_says_of_a_label_holds_for_the_spelling_of_the_data(read):
    _, schema = read(Schema(names={"Neg": "bad"}, symmetric=["Neg"]), train=[review("NEG")] * 2)
    assert (list(schema.relations), schema.name("NEG")) == (["NEG"], "bad")
    assert "NEG" in schema.symmetric


def test_names_of_different_things_and_of_kinds_not_learnt_may_be_alike(read):
    read(train=[review("Aspect"), entity("ASPECT")])
    read(kinds=["relation"], train=[review(), review(), entity("food"), entity("FOOD")])


def test_texts_that_are_also_in_training_are_counted(read, caplog):
    with caplog.at_level(logging.WARNING):
        read(train=numbered(3), valid=numbered(9)[3:], test=[*numbered(5)[1:], review(text="cold  soup 0")])
    (message,) = caplog.messages
    assert message.startswith("test: 3 of 5 records have a text that is also in training")


@pytest.mark.parametrize("split", ["valid", "test"])
@pytest.mark.parametrize("record", [annotated("cold soup"), entity("food")])
def test_a_file_with_nothing_to_score_is_refused(read, split, record):
    with pytest.raises(SetieError, match=f"{split}: there is no relation in it.*leave out --{split}"):
        read(train=numbered(2), **{split: [record]})


def test_without_repeats_the_held_out_tenth_is_a_plain_sample(read):
    held = sorted(Random(7).sample(range(50), 5))
    assert read(train=numbered(50), seed=7)[0]["valid"] == [f"cold soup {number}" for number in held]


@pytest.mark.parametrize("seed", range(5))
def test_copies_of_a_text_are_held_out_together(read, seed):
    texts, _ = read(train=numbered(20) * 3, seed=seed)
    assert (len(texts["train"]), len(texts["valid"])) == (54, 6)
    assert not set(texts["train"]) & set(texts["valid"])


def test_a_file_of_one_text_is_still_split_with_a_warning(read, caplog):
    assert read(train=[review()] * 2)[0] == {"train": ["cold soup"], "valid": ["cold soup"]}
    assert "valid: 1 of 1 records have a text that is also in training" in caplog.text


@pytest.mark.parametrize("seed", range(10))
def test_each_label_stays_in_training_and_is_held_out_too_if_it_can_be(read, seed):
    labels = ["once", *"aabbcccddd", *["common"] * 49]
    texts, _ = read(train=[review(label, f"{label} cold soup {n}") for n, label in enumerate(labels)], seed=seed)
    train, valid = ({text.split()[0] for text in texts[split]} for split in ("train", "valid"))
    assert (train, valid, len(texts["valid"])) == (set(labels), set(labels) - {"once"}, 6)


def test_texts_that_share_no_label_are_still_split(read):
    assert read(train=[review("a", "cold soup 1"), review("b", "cold soup 2")])[0]["valid"] == ["cold soup 1"]


@pytest.mark.parametrize(
    ("records", "needs_valid", "sizes"), [(999, False, [999]), (1000, False, [900, 100]), (20, True, [18, 2])]
)
def test_a_tenth_of_under_100_objects_is_held_out_only_if_it_must_be(read, caplog, records, needs_valid, sizes):
    assert [*map(len, read(train=numbered(records), needs_valid=needs_valid)[0].values())] == sizes
    assert ("partly chance" in caplog.text) == needs_valid


def test_both_sides_of_the_held_out_split_have_objects(read):
    records = [*numbered(2), *(annotated(f"nothing {number}") for number in range(18))]
    both_drawn = next(seed for seed in range(9999) if max(Random(seed).sample(range(20), 2)) < 2)
    for seed in (*range(10), both_drawn):
        texts, _ = read(train=records, seed=seed)
        assert [sum("soup" in text for text in split) for split in texts.values()] == [1, 1]
        assert sum(map(len, texts.values())) == 20
    with pytest.raises(SetieError, match="too few"):
        read(train=records[1:])
