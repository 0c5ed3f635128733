"""A pointer model on a BERT, whose decoder starts as copies of the encoder's top layers."""

from dataclasses import replace

import pytest
import torch
import transformers
from tiny import REVIEWS, config_for, reviews, run, untrained

from fairseq_setie import Extractor
from fairseq_setie.compute.packing import Sources


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_the_encoder_equals_that_of_transformers(encoders, family):
    config = config_for(reviews(), encoders[family])
    (source,) = config.windowing.sources(reviews()[0])
    hf_tokenizer = transformers.AutoTokenizer.from_pretrained(encoders[family])
    assert (source.ids[0], source.ids[-1]) == (hf_tokenizer.cls_token_id, hf_tokenizer.sep_token_id)
    expected = transformers.AutoModel.from_pretrained(encoders[family])(torch.tensor([source.ids])).last_hidden_state
    actual = untrained(config, encoders[family]).states(Sources.of([source.ids]))
    torch.testing.assert_close(actual, expected[0], atol=1e-4, rtol=1e-4)


def test_the_decoder_starts_from_the_top_layer_and_shares_no_weight_with_it(bert):
    config = config_for(reviews(), bert)
    model = untrained(replace(config, architecture=replace(config.architecture, decoder_layers=1)), bert)
    top, (layer,) = model.encoder.layers[-1], model.decoder.layers
    torch.testing.assert_close({name: layer.state_dict()[name] for name in top.state_dict()}, dict(top.state_dict()))
    assert torch.cat([layer.cross.project.weight, layer.cross.project_memory.weight]).equal(
        top.attention.project.weight
    )
    assert layer.cross.output.weight.equal(top.attention.output.weight)
    assert model.decoder.positions.equal(model.encoder.positions)
    addresses = [value.data_ptr() for value in model.state_dict().values()]
    assert len(set(addresses)) == len(addresses)


def test_it_learns_at_its_own_rates_and_is_exported(bert, tmp_path):
    data, model = tmp_path / "few.jsonl", tmp_path / "model"
    data.write_text("".join((REVIEWS / "train.jsonl").read_text().splitlines(keepends=True)[:6]))
    flags = "--target", "pointer", "--backbone", bert, "--negatives", 0, "--epochs", 150, "--keep-work"
    schedule = (
        "--lr",
        4e-3,
        "--dropout",
        0,
        "--save-interval",
        150,
        "--validate-interval",
        150,
        "--end-learning-rate",
        4e-3,
    )
    run("setie", "train", "--train", data, "--valid", data, "--out", model, *flags, "--", *schedule)
    gold = reviews()[:6]
    assert [set(map(str, each.objects)) for each in Extractor.load(model, "cpu").extract(gold)] == [
        set(map(str, each.objects)) for each in gold
    ]
    state = torch.load(tmp_path / "model.work" / "checkpoints" / "checkpoint_last.pt")
    rates = sorted(group["lr"] for group in state["last_optimizer_state"]["param_groups"])
    assert rates == pytest.approx([0.81 * 4e-3, 0.9 * 4e-3, 4e-3, 5 * 4e-3])


def test_a_text_target_is_refused(setie, bert, tmp_path):
    flags = "--train", REVIEWS / "test.jsonl", "--out", tmp_path / "data", "--backbone", bert, "--target", "rebel"
    status, _, error = setie("prepare", *flags)
    assert status == 1 and "cannot write text" in error
