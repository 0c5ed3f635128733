from collections import Counter
from dataclasses import replace

import pytest
from tiny import annotated, config_for, example_of, reviews

from fairseq_setie import Argument, Record
from fairseq_setie.models.kind import Augmentation
from fairseq_setie.plugin import binarized
from fairseq_setie.plugin.datasets import SourceDataset
from fairseq_setie.set_learning.sampling import Sampling


@pytest.fixture(scope="module")
def prepared(bart, tmp_path_factory):
    folder, records = tmp_path_factory.mktemp("prepared") / "data", reviews("test")[:21]
    config = config_for(records, bart, "rebel")
    binarized.write(folder, {"train": records}, config, Sampling(nested=True), bart, seed=1)
    return binarized.Prepared(folder), records


def dataset(prepared, sampling=None):
    return SourceDataset(prepared[0].split("train"), seed=1, sampling=sampling)


def test_what_is_stored_comes_back(prepared):
    data, records = prepared
    split = data.split("train")
    for index, record in enumerate(records):
        example = example_of(record, data.config)
        assert (split.gold(index), split.source(index), split.units(index)) == (
            record,
            example.source.ids,
            example.units,
        )
        assert split.orderings(index) == Sampling(nested=True).orderings(example.units, "")
        assert split.tokens[index] == len(example.source.ids) + sum(map(len, dataset(prepared).targets(index)))


@pytest.mark.parametrize("limits", [{"max_sentences": 8}, {"max_tokens": 200}, {"max_tokens": 1}])
def test_no_sample_is_dropped_from_the_batches(prepared, limits):
    sources = dataset(prepared)
    indices, _ = sources.filter_indices_by_size(sources.ordered_indices(), 1)
    batches = sources.batch_by_size(indices, required_batch_size_multiple=8, **limits)
    assert Counter(index for batch in batches for index in batch) == Counter(range(21))
    for batch in batches:
        assert len(batch) <= limits.get("max_sentences", 21)
        assert len(batch) == 1 or sum(map(sources.num_tokens, batch)) <= limits.get("max_tokens", 10**6)


@pytest.mark.parametrize(("sampling", "changes"), [(None, False), (Sampling("random", 1), True)])
def test_only_random_orderings_change_with_the_epoch(prepared, sampling, changes):
    def epoch(number):
        sources = dataset(prepared, sampling)
        sources.set_epoch(number)
        return [sources.targets(index) for index in range(21)]

    assert epoch(1) == epoch(1)
    assert (epoch(1) != epoch(2)) == changes
    assert not dataset(prepared).can_reuse_epoch_itr_across_epochs


def test_the_examples_of_seq2set_are_the_stored_sources(bart, tmp_path):
    records = [*reviews("test")[:20], annotated("We came. The soup was cold.", ("entity", "e", ("mention", "soup")))]
    binarized.write(tmp_path / "data", {"train": records}, config_for(records, bart), Sampling(), bart, seed=1)
    data = binarized.Prepared(tmp_path / "data")
    split = data.split("train")
    examples = SourceDataset(split, seed=1).examples(range(21))
    assert data.config.by_sentence
    assert [(each.source.ids, each.units) for each in examples] == [
        (split.source(i), split.units(i)) for i in range(21)
    ]


def test_typos_are_new_in_each_epoch_and_lose_no_window(bart, tmp_path):
    sentence = annotated("The dumplings were wonderful. ", ("entity", "dish", ("mention", "dumplings")))
    (item,), size = sentence.objects, len(sentence.text)
    mentions = [Argument.at(sentence.text * 30, "mention", [(4 + size * n, 13 + size * n)]) for n in range(30)]
    record = Record("long", sentence.text * 30, tuple(replace(item, arguments=(each,)) for each in mentions))
    config = config_for([record], bart, window=30)
    binarized.write(tmp_path / "data", {"train": [record]}, config, Sampling(), bart, seed=1)
    sources = SourceDataset(binarized.Prepared(tmp_path / "data").split("train"), 1, Augmentation(0.5), Sampling())

    def dishes(epoch):
        sources.set_epoch(epoch)
        return [item.arguments[0].text for each in sources.examples(range(len(sources))) for item in each.objects]

    assert len(dishes(1)) == 30
    assert 5 < dishes(1).count("dumplings") < 25
    assert dishes(1) == dishes(1) != dishes(2)
    assert len(sources.collater(range(len(sources)))["batch"].sources.packing.mask) > len(sources)


def test_joining_keeps_every_sentence_and_object_of_a_batch(prepared):
    split = prepared[0].split("train")
    plain = SourceDataset(split, 1).examples(range(8))
    joined = SourceDataset(split, 1, Augmentation(joining=0.99), Sampling()).examples(range(8))
    assert [each.source.text for each in joined] == [
        f"{first.source.text} {second.source.text}" for first, second in zip(plain[::2], plain[1::2], strict=True)
    ]
    assert sum(len(each.objects) for each in joined) == sum(len(each.objects) for each in plain) > 0
