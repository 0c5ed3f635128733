from dataclasses import replace

import pytest
from tiny import annotated, config_for, example_of, untrained

from fairseq_setie import Extractor, Record, SetieError
from fairseq_setie.data.negatives import negatives
from fairseq_setie.decoding import Decoding
from fairseq_setie.models.tagger.model import Sentences
from fairseq_setie.retrieval import Retrieval
from fairseq_setie.retrieval.context import with_context

BARE = annotated("The soup was cold.", ("relation", "NEG", ("aspect", "soup"), ("opinion", "cold")))
GOLD = replace(BARE, context=({"text": "The staff were rude."}, {"text": "Cold soup " * 500}))


@pytest.mark.parametrize("budget", [3, 12, 40, 512])
def test_context_gets_what_the_sentence_leaves(bart, budget):
    config = config_for([GOLD], bart, context=budget)
    (plain,), (source,) = replace(config, context=0).windowing.sources(GOLD), config.windowing.sources(GOLD)
    eos, passages = config.tokenizer.specials.eos, config.tokenizer.ids
    whole = [*plain.ids, *passages("The staff were rude ."), eos, *passages("Cold soup " * 500)]
    assert source.ids == (plain.ids if budget < len(plain.ids) else [*whole[: budget - 1], eos])
    assert (source.starts, source.ends, source.own) == (plain.starts, plain.ends, len(plain.ids))


def test_context_stays_within_the_backbones_positions(bert):
    record = replace(GOLD, objects=annotated(GOLD.text, ("entity", "dish", ("mention", "soup"))).objects)
    assert len(example_of(record, config_for([record], bert, "bio", context=512)).source.ids) == 130


@pytest.mark.parametrize("constrained", [True, False])
@pytest.mark.parametrize("target", ["pointer", "rebel", "sel"])
def test_a_generative_model_reads_the_context_and_points_only_into_the_sentence(bart, target, constrained):
    config = config_for([GOLD], bart, target, context=40, longest_target=8)
    extractor = Extractor(untrained(config, bart), config, Decoding(threshold=0, constrained=constrained))
    found, without = extractor.extract([GOLD, replace(GOLD, context=())])
    assert found.context == GOLD.context
    assert not constrained or found.objects != without.objects
    for argument in (argument for item in found.objects for argument in item.arguments):
        assert argument.text == GOLD.text[slice(*argument.spans[0])]


def test_a_model_that_reads_context_refuses_text_without(bart):
    config = config_for([GOLD], bart, context=40)
    extractor = Extractor(untrained(config, bart), config, Decoding())
    assert extractor.extract(" ")[0].objects == ()
    with pytest.raises(SetieError, match=r"record 1 has no context.*give an index"):
        extractor.extract("The soup was cold.")
    with pytest.raises(SetieError, match="no use for an index"):
        Extractor(extractor.model, replace(config, context=0), Decoding(), "index")


def test_each_sentence_of_a_paragraph_reads_what_it_would_alone(bart, caplog):
    class Echo:
        def retrieve(self, records):
            return (replace(each, context=({"text": each.text.upper()},) * (each.text != "Oh.")) for each in records)

    config = config_for([GOLD], bart, context=40, by_sentence=True)
    sentences = ["The soup was cold.", "Oh.", "We left early."]
    records = [Record("1", text, context=({"text": "stale"},)) for text in ["", " ".join(sentences), *sentences]]
    blank, whole, *alone = with_context(records, config.windowing, Echo())
    assert (blank.context, alone[0].context) == ((), ({"text": "THE SOUP WAS COLD."},))
    assert [each["within"] for each in whole.context] == [[0, 18], [23, 37]]
    assert [each.ids for each in config.windowing.sources(whole)] == [
        next(config.windowing.sources(each)).ids for each in alone
    ]
    assert not caplog.text
    with_context([Record("1", "Oh.")] * 5, config.windowing, Echo())
    assert "found nothing for 5 of 5" in caplog.text


def test_a_negative_is_not_given_away_by_a_missing_context():
    record = replace(annotated("The soup was rather cold.", ("entity", "e", ("mention", "soup"))), context=GOLD.context)
    assert [each.context for each in negatives([record], ["entity"], 1, seed=1)] == [GOLD.context]


@pytest.mark.parametrize(
    ("text", "linked"),
    [
        ("we saw north star twice", ["north", "star"]),
        ("north of the nroth starr", ["nroth", "starr"]),
        ("a star", []),
    ],
)
def test_the_words_of_a_matched_title_are_linked_to_their_passage(bert, text, linked):
    passages = {"text": "Soup is a dish."}, {"text": "North Star: a film."}
    record = replace(annotated(text, ("entity", "e", ("mention", text.split()[0]))), context=passages)
    config = config_for([record], bert, "bio", context=64, retrieval=Retrieval(titles=True), cuts=[])
    (source,) = config.windowing.sources(record)
    assert [text[source.starts[position] :].split()[0] for position in source.links] == linked
    titles = [config.tokenizer.word(word).ids[0] for word in ("North", "Star")]
    assert [source.ids[position] for position in source.links.values()] == titles[: len(linked)]

    model, sentences = untrained(config, bert), Sentences.of([source, source])
    before = model(sentences)
    model.link.data.normal_()
    changed = (model(sentences) != before).any(1).nonzero()[:, 0].tolist()
    assert changed == [offset + position for offset in (0, len(source.ids)) for position in source.links]
