import math
from dataclasses import replace
from random import Random

import pytest
import torch
from plain_spans import plain_attribute_loss, plain_scores
from span_cases import CASES, config_of, eager, entities
from tiny import DEVICES, annotated, config_for, example_of, restricted, untrained

from fairseq_setie import Extractor, Record, set_loss
from fairseq_setie.decoding import Decoding
from fairseq_setie.decoding.marginals import marginals
from fairseq_setie.models.spans.batches import Gold, Texts
from fairseq_setie.models.spans.generator import Generator
from fairseq_setie.models.spans.pooling import range_max
from fairseq_setie.models.spans.predict import searched
from fairseq_setie.set_learning.sampling import Sampling
from fairseq_setie.targets.rules import broken

ALPHABET = [*"ab .\n\r\t'<>\0é北\u0301\u200d\u00a0😀", "[SEP]", "soup", "  "]


class Lookup(torch.nn.Module):
    """An encoder that is exact in any batch. The real one's rounding would tip a close maximum."""

    def __init__(self, architecture):
        super().__init__()
        self.tokens, self.positions = (torch.nn.Embedding(architecture.vocabulary, architecture.width) for _ in "tp")

    def forward(self, sources, in_context=None):
        return self.tokens(sources.ids) + self.positions(sources.packing.columns)


def ordered(config, *records):
    examples = [example_of(record, config) for record in records]
    return [(example, Sampling(count=3, nested=True).orderings(example.units, "")) for example in examples]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", CASES)
def test_the_loss_and_its_gradients_equal_the_plain_reference(bert, name, device):
    config = config_of(name, bert)
    model, target = eager(config, bert, bias=-3.5), config.target
    model.encoder = Lookup(config.architecture)
    model.double()
    examples = ordered(config, Record("0", "Nice."), CASES[name], replace(CASES[name], objects=()))

    def results(losses):
        gradients = torch.autograd.grad(losses @ losses.new_tensor([1, 2, 3]), list(model.parameters()))
        return [each.cpu() for each in (losses, *gradients)]

    expected = []
    for example, orderings in examples:
        log_probs, loss = plain_scores(model, target, example.source, target.sequences(example, orderings))
        expected.append(loss + plain_attribute_loss(model, target, example) - log_probs.mean(1).logsumexp(0))
    expected = results(torch.stack(expected))

    log_probs, losses = model.to(device)(batch := config.kind.batch(config, examples))
    found = results(losses + set_loss(log_probs.sum(1), batch.lengths.to(device), batch.sample_ids.to(device)))
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize("device", DEVICES)
def test_bf16_training_gives_nearly_the_same_loss(bert, device):
    config = config_of("flat", bert)
    model, batch = untrained(config, bert).to(device), config.kind.batch(config, ordered(config, CASES["flat"]))
    with torch.autocast(device, torch.bfloat16):
        rounded = model(batch)
    torch.testing.assert_close(rounded, model(batch), rtol=0.05, atol=0.05)


def test_range_max_equals_a_slice_of_each_range():
    rows, random = torch.randn(40, 3), Random(0)
    ranges = [(first, random.randrange(first, min(40, first + 16))) for first in range(40)] + [(24, 39)]
    expected = torch.stack([rows[first : last + 1].amax(0) for first, last in ranges])
    assert torch.equal(range_max(rows, *torch.tensor(ranges).T, longest=16), expected)


def test_an_untrained_generator_gives_each_candidate_the_probability_of_its_scorer(bert):
    record = annotated("a b", *entities(("x", "a"), ("x", "a b")))
    config = restricted(config_for([record], bert, "spans"), [record])
    model, source = untrained(config, bert), example_of(record, config).source
    model.proposer.spans.classes.bias.data.zero_()
    texts = Texts.of([source], config.target.width)
    scores = model.propose(texts, Gold.of([], texts))[0].candidates.log_odds[0].sigmoid().tolist()
    (found,) = searched(model, config.target, [source], Decoding(margin=100))
    assert len(scores) == 3
    assert sorted(marginals(found.sets(), temperature=1).values()) == pytest.approx(sorted(scores), abs=1e-5)


def test_the_search_equals_the_sum_over_the_orderings_that_training_scores(bert):
    record = annotated("a b", *entities(("x", "a"), ("x", "b"), ("y", "b")))
    config = config_for([record], bert, "spans")
    model, example = eager(config, bert), example_of(record, config)
    batch = config.kind.batch(config, [(example, Sampling().orderings(example.units, ""))])
    (found,) = searched(model, config.target, [example.source], Decoding(beam=20, margin=100))
    sets = {tuple(objects): log_prob for objects, log_prob in found.sets()}
    assert (len(batch.lengths), len(sets), sum(map(math.exp, sets.values()))) == (6, 2**6, pytest.approx(1))
    assert sets[tuple(example.objects)] == pytest.approx(model(batch).log_probs.sum(1).logsumexp(0).item(), abs=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", CASES)
def test_any_text_gives_consistent_objects_with_exact_slices_whatever_the_batch(bert, name, device):
    random, config = Random(0), replace(config_of(name, bert), window=8)
    texts = ["", " ", *("".join(random.choices(ALPHABET, k=random.randint(1, 8))) for _ in range(8))]
    extractor = Extractor(eager(config, bert, bias=-1).to(device), config, Decoding(threshold=0.1))
    records = extractor.extract(texts)
    assert [record.text for record in records] == texts and records[0].objects == records[1].objects == ()
    assert sum(bool(record.objects) for record in records) >= 3
    for record in records:
        if record.text.strip() and len(list(config.windowing.sources(record))) == 1:
            assert not broken(record.objects, config.schema, config.schema.forbid)
        for argument in (argument for item in record.objects for argument in item.arguments):
            assert argument.text == (record.text[slice(*argument.spans[0])] if argument.spans else None)
        (alone,) = extractor.extract(record.text)
        assert [item.arguments for item in alone.objects] == [item.arguments for item in record.objects]


def test_a_large_and_certain_set_is_found_whole_in_few_steps(bert, monkeypatch):
    record = annotated(" ".join(["soup"] * 100), *entities(("food", "soup")))
    config = restricted(config_for([record], bert, "spans"), [record])
    model, steps, step = untrained(config, bert), [], Generator.forward
    model.proposer.spans.register_forward_hook(
        lambda _, inputs, outputs: (outputs[0], torch.where(inputs[3] == 1, 12.0, -12.0)[:, None])
    )
    monkeypatch.setattr(Generator, "forward", lambda *call: steps.append(1) or step(*call))
    (found,) = Extractor(model, config, Decoding()).extract(record.text)
    assert [item.arguments[0].text for item in found.objects] == ["soup"] * 100 and len(steps) < 12


def test_the_spans_and_the_pairs_that_are_scored_grow_linearly_with_the_text(bert):
    config, counts = config_of("triplets", bert), []
    model = eager(config, bert, bias=5)  # everything is likely, in both roles
    model.proposer.spans.classes.weight.data.zero_()
    model.proposer.spans.classes.shared.data.normal_(std=0.05)
    for scorer in model.proposer.spans, model.proposer.pairs:
        scorer.register_forward_hook(lambda *call: counts.append(len(call[2][0])))
    for words in 40, 120:
        texts = Texts.of(list(config.windowing.sources(Record("1", "soup " * words))), config.target.width)
        model.propose(texts, Gold.of([], texts))
    assert counts[2] < 3.3 * counts[0] and counts[3] < 3.3 * counts[1]


def test_a_model_starts_from_one_with_another_schema(bert):
    earlier, config = config_of("joint", bert), config_of("symmetric", bert)
    earlier = replace(earlier, schema=replace(earlier.schema, entities={"ORG": ["mention"], "PER": ["mention"]}))
    weights, model = eager(earlier, bert).state_dict(), config.kind.build(config)
    new_rows = model.proposer.spans.classes.weight[0].clone(), model.proposer.pairs.classes.weight[2].clone()
    config.kind.initialise(model, config, bert, (earlier, weights))
    tags, links = model.proposer.spans.classes.weight, model.proposer.pairs.classes.weight
    assert torch.equal(tags[1:], weights["proposer.spans.classes.weight"]) and torch.equal(tags[0], new_rows[0])
    assert torch.equal(links[:2], weights["proposer.pairs.classes.weight"]) and torch.equal(links[2], new_rows[1])
    assert torch.equal(model.generator.aligned, weights["generator.aligned"])
    assert torch.equal(model.encoder.token_embedding, weights["encoder.embedding"])


def test_a_model_keeps_the_weights_of_the_values_that_it_started_with(bert):
    config = config_of("attributes", bert)
    fewer = {"relation": {"topic": ["food price", "food quality"]}}
    earlier = replace(config, schema=replace(config.schema, attributes=fewer))
    weights, model = eager(earlier, bert).state_dict(), config.kind.build(config)
    config.kind.initialise(model, config, bert, (earlier, weights))
    assert torch.equal(model.attributes.by_value.weight[2:4], weights["attributes.by_value.weight"])
    assert torch.equal(model.attributes.by_word, weights["attributes.by_word"]) and model.attributes.by_word.any()


@pytest.mark.parametrize("family", ["roberta", "modernbert", "deberta-v2", "albert"])
def test_any_encoder_serves_and_context_is_read_but_never_extracted(encoders, family):
    config = replace(config_of("flat", encoders[family]), context=64)
    extractor = Extractor(eager(config, encoders[family]), config, Decoding(threshold=0))
    records = extractor.extract([Record("1", "Ana runs", context=({"text": text},)) for text in ("the soup", "a bar")])
    assert records[0].objects and records[0].objects != records[1].objects
    assert all(item.arguments[0].spans[0][1] <= 8 for record in records for item in record.objects)
