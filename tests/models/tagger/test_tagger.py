import json
from dataclasses import replace

import pytest
import torch
import transformers
from tiny import DEVICES, ENCODERS, annotated, config_for, reviews, untrained

from fairseq_setie import Extractor, Record, SetieError, storage
from fairseq_setie.decoding import Decoding
from fairseq_setie.models.backbones import pretrained
from fairseq_setie.models.tagger.model import Sentences

GOLD = annotated("The lemon soup was unforgettably cold.", ("entity", "dish", ("mention", "lemon soup")))
CONTEXT = ({"doc_id": "1", "text": "Soup is a dish.", "score": 1.0},)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("family", ENCODERS)
def test_the_encoder_equals_that_of_transformers(encoders, family, device):
    config = config_for([GOLD], encoders[family], "bio", context=64)
    records = [replace(record, context=CONTEXT) for record in (GOLD, Record("2", "Fine"))]
    sources = [source for record in records for source in config.windowing.sources(record)]
    sentences, reference = Sentences.of(sources).to(device), transformers.AutoModel.from_pretrained(encoders[family])

    def upstream(source):
        segments = [[int(position >= source.own) for position in range(len(source.ids))]]
        types = {"token_type_ids": torch.tensor(segments)} if family in ("bert", "xlm-roberta") else {}
        return reference(torch.tensor([source.ids]), **types).last_hidden_state[0]

    ours = untrained(config, encoders[family]).to(device).encoder(sentences.sources, sentences.in_context)
    torch.testing.assert_close(ours.cpu(), torch.cat([upstream(source) for source in sources]), atol=1e-4, rtol=1e-4)


def test_only_the_first_subwords_of_the_sentence_are_tagged(bert):
    config = config_for([GOLD], bert, "bio", context=64, cuts=[])
    records = [replace(GOLD, context=CONTEXT), Record("2", "A \u200b b", context=())]
    sentences = Sentences.of([source for record in records for source in config.windowing.sources(record)])
    tagged, mask = sentences.of_words(sentences.sources.ids), sentences.words.mask
    for row, text in enumerate(["The lemon soup was unforgettably cold .", "A \u200b b"]):
        assert tagged[row, mask[row]].tolist() == [config.tokenizer.word(word).ids[0] for word in text.split()]
    assert sentences.sources.ids[sentences.in_context].tolist()[:-1] == list(config.tokenizer.ids("Soup is a dish ."))


@pytest.mark.parametrize("family", ["bert", "distilbert"])
def test_an_export_gives_exact_slices_whatever_the_batch(encoders, family, tmp_path):
    config = config_for([GOLD], encoders[family], "bio")
    model = untrained(config, encoders[family])
    storage.Stored(config, model.state_dict()).save(tmp_path / "model")
    assert str(tmp_path.parent) not in (tmp_path / "model" / "setie-model.json").read_text()
    texts = ["", " ", "Zoë’s 北京烤鸭  👩‍🍳 [SEP] ok", "soup " * 400, *(record.text for record in reviews()[:9])]
    extractor = Extractor.load(tmp_path / "model", "cpu")
    together = extractor.extract(texts)
    assert together == Extractor(model, config, Decoding()).extract(texts)
    assert together[3].objects[-1].arguments[0].spans[0][0] > 1500
    for record in together:
        (alone,) = extractor.extract(record.text)
        assert list(map(str, alone.objects)) == list(map(str, record.objects))
        for item in record.objects:
            ((start, end),) = item.arguments[0].spans
            assert item.arguments[0].text == record.text[start:end] and 0 < item.score <= 1


def test_a_threshold_keeps_the_surer_entities(bert):
    config = config_for([GOLD], bert, "bio")
    model, texts = untrained(config, bert), [record.text for record in reviews()[:9]]

    def found(threshold):
        records = Extractor(model, config, Decoding(threshold=threshold)).extract(texts)
        return [item for record in records for item in record.objects]

    assert [] != found(0.30005) == [item for item in found(None) if item.score > 0.30005] != found(None)


def test_a_stored_configuration_cannot_choose_code(encoders):
    config = config_for([GOLD], encoders["distilbert"], "bio")
    altered = json.dumps(json.loads(config.architecture.config) | {"attn_implementation": "not an implementation"})
    tagger = config.kind.build(replace(config, architecture=replace(config.architecture, config=altered)))
    assert tagger.encoder.model.config._attn_implementation in ("sdpa", "eager")


def test_the_wrong_kind_of_backbone_is_refused(bart):
    with pytest.raises(SetieError, match="needs an encoder such as BERT"):
        pretrained.describe(bart, encoder=True)


@pytest.mark.parametrize(
    ("setting", "flags"),
    [
        ({"beam": 4}, ["--beam", 4]),
        ({"best_sequence": True}, ["--best-sequence"]),
        ({"constrained": False}, ["--unconstrained"]),
    ],
)
def test_the_options_of_beam_search_are_refused(setie, bert, tmp_path, setting, flags):
    config = config_for([GOLD], bert, "bio")
    storage.Stored(config, untrained(config, bert).state_dict()).save(tmp_path / "model")
    with pytest.raises(SetieError, match=f"is a tagger.*leave out {flags[0]}"):
        Extractor.load(tmp_path / "model", **setting)
    (tmp_path / "in.txt").write_text("soup\n")
    status, out, error = setie("extract", tmp_path / "model", tmp_path / "in.txt", *flags)
    assert (status, out) == (1, "") and flags[0] in error
