from dataclasses import replace

import pytest
from tiny import config_for, reviews

from fairseq_setie import Record, SetieError
from fairseq_setie.records import Tokenised


@pytest.fixture(scope="module")
def config(bart):
    return config_for(reviews(), bart, cuts=[])


def windows(config, record):
    return [
        record.text[min(each.starts.values()) : max(each.ends.values())] for each in config.windowing.sources(record)
    ]


@pytest.mark.parametrize(
    "sentences",
    [
        ["It was cold.", "We left!", "Why?", "“Too late.”", "Fine"],
        ["Dr. Lee and J. Smith paid 3.50 in the U.S. and more, e.g. tea."],
        ["很好。", "不好"],
    ],
)
def test_a_model_trained_on_sentences_reads_raw_text_by_sentence(config, sentences):
    record = Record("1", " ".join(sentences))
    assert windows(replace(config, by_sentence=True), record) == sentences
    assert windows(config, record) == [record.text]


def test_a_list_is_read_by_line_but_pre_tokenised_text_stays_whole(config):
    config = replace(config, by_sentence=True)
    assert windows(config, Record("1", "soup\r\ntea\n")) == ["soup", "tea"]
    assert windows(config, Tokenised(["Hot", ".", "Cold"]).record("1", ())) == ["Hot . Cold"]


def test_raw_text_gets_the_ids_of_tokenised_text(config):
    raw, tokenised = Record("1", "It  wasn’t “cold”, (really).\n"), 'It was n\'t " cold " , ( really ) .'
    (source,), (expected,) = (
        config.windowing.sources(raw),
        config.windowing.sources(Tokenised(tokenised.split()).record("1", ())),
    )
    assert source.ids == expected.ids


def test_a_word_with_no_subwords_keeps_its_place(backbones):
    config = config_for(reviews(), backbones["t5"], cuts=[])
    record = Tokenised(["soup", "\u00a0", "tea"]).record("1", ())
    (source,) = config.windowing.sources(record)
    assert list(zip(source.starts.values(), source.ends.values(), strict=True)) == list(record.tokens)


def test_a_long_schema_prompt_takes_nothing_from_the_text(backbones):
    config = config_for(reviews(), backbones["t5"], "sel")
    config.schema.entities |= {f"label {number}": ["mention"] for number in range(200)}
    assert len(config.target.prompt) > 512
    assert windows(config, Record("1", "The soup was cold.")) == ["The soup was cold."]


def test_sources_fit_the_learnt_positions_beside_the_prompt(bart):
    config = config_for(reviews(), bart, "sel")
    short = replace(config, architecture=replace(config.architecture, positions=100))
    assert max(len(source.ids) for source in short.windowing.sources(Record("1", "soup " * 300))) == 100
    shorter = replace(config, architecture=replace(config.architecture, positions=len(config.target.prompt)))
    with pytest.raises(SetieError, match="too little room"):
        list(shorter.windowing.sources(Record("1", "soup")))
