"""A pointer model on an encoder that `transformers` runs, whose decoder starts from random weights."""

import pytest
import torch
from tiny import REVIEWS, config_for, example_of, reviews, run, untrained

from fairseq_setie import Extractor, SetieError
from fairseq_setie.decoding.search import START
from fairseq_setie.models.seq2seq.batches import Batch
from fairseq_setie.set_learning.sampling import Sampling

MODEL_TYPES = ["modernbert", "deberta-v2", "electra", "distilbert"]


def batch_for(config):
    examples = [example_of(record, config) for record in reviews()[:4]]
    targets = [config.target.sequences(each.units, Sampling().orderings(each.units, "")) for each in examples]
    return Batch.of([each.source.ids for each in examples], targets)


@pytest.mark.parametrize("bf16", [False, True])
@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_all_but_the_token_embedding_learns(encoders, model_type, bf16):
    config = config_for(reviews(), encoders[model_type])
    model = config.kind.build(config, dropout=0.1)
    config.kind.initialise(model, config, encoders[model_type])
    with torch.autocast("cpu", torch.bfloat16, bf16):
        log_probs = model(batch_for(config))
    log_probs.sum().backward()
    assert [id(each) for each in model.parameters() if each.grad is None] == [id(model.token_embedding)]
    assert all(each.grad.isfinite().all() for each in model.parameters() if each.requires_grad)


@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_stepping_equals_the_tree(encoders, model_type):
    model = untrained(config_for(reviews(), encoders[model_type]), encoders[model_type])
    source, target = list(range(10, 30)), (12, 14, 2, 0)
    with torch.inference_mode():
        stepper = model.stepper([source])
        logits = torch.cat([stepper.step([0], [0], [id], None) for id in (START, *target[:-1])])
        expected = model(Batch.of([source], [[target]]))[0]
    torch.testing.assert_close(logits.log_softmax(1)[range(len(target)), target], expected, atol=1e-4, rtol=1e-4)


def test_every_process_starts_with_the_same_decoder(encoders):
    config = config_for(reviews(), encoders["modernbert"])
    first, second = config.kind.build(config), config.kind.build(config)
    for model in first, second:
        config.kind.initialise(model, config, encoders["modernbert"])
    torch.testing.assert_close(first.decoder.state_dict(), second.decoder.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize("model_type", ["modernbert", "electra"])
def test_it_memorises_a_few_records(encoders, model_type, tmp_path):
    data, model = tmp_path / "few.jsonl", tmp_path / "model"
    data.write_text("".join((REVIEWS / "train.jsonl").read_text().splitlines(keepends=True)[:6]))
    flags = "--target", "pointer", "--backbone", encoders[model_type], "--negatives", 0, "--epochs", 150
    schedule = "--lr", 2e-3, "--dropout", 0, "--save-interval", 150, "--validate-interval", 150
    run("setie", "train", "--train", data, "--valid", data, "--out", model, *flags, "--", *schedule)
    gold = reviews()[:6]
    found = Extractor.load(model, "cpu").extract(gold)
    assert [set(map(str, each.objects)) for each in found] == [set(map(str, each.objects)) for each in gold]


def test_the_layers_of_the_encoder_learn_more_slowly(encoders):
    config = config_for(reviews(), encoders["deberta-v2"])
    model = config.kind.build(config)
    parts = *model.encoder.layers, model.decoder, model.head
    assert [{each.rate for each in part.parameters()} for part in parts] == [{0.81}, {0.9}, {5}, {5}]


def test_a_text_target_is_refused(encoders):
    with pytest.raises(SetieError, match="cannot write text"):
        config_for([], encoders["modernbert"]).kind.describe(encoders["modernbert"], "rebel")
