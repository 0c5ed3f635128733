"""The table of families, and the one interface to their encoders."""

import runpy
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import transformers
from tiny import ENCODERS, annotated, config_for, reviews, untrained

from fairseq_setie import Extractor, SetieError, storage
from fairseq_setie.compute.packing import Sources
from fairseq_setie.decoding import Decoding
from fairseq_setie.models.backbones import pretrained
from fairseq_setie.models.backbones.encoders import build_encoder
from fairseq_setie.models.backbones.table import FAMILIES, family_of

RECORDS = [annotated("The soup was cold.", ("entity", "dish", ("mention", "soup"))), *reviews()[:3]]
SOURCES = [list(range(10, 50)), [7, 8, 9]]


def assert_equals_upstream(states, backbone):
    upstream = transformers.AutoModel.from_pretrained(backbone)
    expected = torch.cat([upstream(torch.tensor([ids])).last_hidden_state[0] for ids in SOURCES])
    torch.testing.assert_close(states(Sources.of(SOURCES)), expected, atol=1e-4, rtol=1e-4)


def assert_survives_export(model, config, folder):
    storage.Stored(config, model.state_dict()).save(folder)
    texts = [record.text for record in RECORDS]
    found = Extractor.load(folder, "cpu").extract(texts), Extractor(model, config, Decoding()).extract(texts)
    loaded, expected = ([list(map(str, record.objects)) for record in records] for records in found)
    assert loaded == expected


@pytest.mark.parametrize("model_type", ENCODERS)
def test_every_encoder_has_one_interface(encoders, model_type):
    architecture, _ = pretrained.describe(backbone := encoders[model_type], encoder=True)
    assert family_of(architecture).packed == (model_type in ("bert", "roberta", "xlm-roberta"))
    encoder = build_encoder(architecture).eval()
    encoder.load_state_dict(pretrained.encoder_weights(backbone, architecture))
    assert_equals_upstream(encoder, backbone)
    assert len(encoder.layers) == (0 if model_type == "albert" else 2)
    assert len(encoder.token_embedding) == architecture.vocabulary and not encoder.token_embedding.requires_grad


@pytest.mark.parametrize("model_type", ENCODERS)
def test_every_encoder_serves_the_pointer(encoders, model_type, tmp_path):
    config = config_for(RECORDS, backbone := encoders[model_type])
    assert_equals_upstream((model := untrained(config, backbone)).states, backbone)
    assert_survives_export(model, config, tmp_path / "model")


@pytest.mark.parametrize("target", ["pointer", "rebel", "sel"])
def test_mt5_is_a_t5_with_its_own_output_layer(backbones, target, tmp_path):
    config = config_for(RECORDS, backbones["mt5"], target)
    assert (config.architecture.family, config.architecture.tied) == ("t5", False)
    model = untrained(config, backbones["mt5"])
    storage.Stored(config, model.state_dict()).save(tmp_path / "model")
    assert Extractor.load(tmp_path / "model", "cpu", beam=1).extract("Cold soup.")


@pytest.mark.parametrize("target", ["pointer", "bio"])
def test_a_new_family_is_one_file_and_one_line(encoders, target, tmp_path):
    toy, backbone = (
        runpy.run_path(str(Path(__file__).with_name("toy_family.py")))["ToyFamily"](),
        encoders["distilbert"],
    )
    FAMILIES.insert(0, toy)
    try:
        config = config_for(RECORDS, backbone, target)
        assert (config.architecture.family, config.architecture.config) == ("toy", "")
        model = untrained(config, backbone)
        assert_equals_upstream(model.states if target == "pointer" else model.encoder, backbone)
        assert_survives_export(model, config, tmp_path / "model")
    finally:
        FAMILIES.remove(toy)
    with pytest.raises(SetieError, match=r"architecture\.family"):
        Extractor.load(tmp_path / "model")


def test_an_encoder_decoder_of_no_family_is_refused(tmp_path):
    transformers.PegasusConfig().save_pretrained(tmp_path)
    with pytest.raises(SetieError, match="must be a BART, a T5, an mT5 or an encoder, not 'pegasus'"):
        pretrained.describe(str(tmp_path))


def test_only_learnt_positions_limit_a_source(backbones):
    configs = (config_for(RECORDS, backbones[family]) for family in ("bart", "t5"))
    short = (replace(each, architecture=replace(each.architecture, positions=40)) for each in configs)
    assert [each.windowing.limit for each in short] == [38, 512]
