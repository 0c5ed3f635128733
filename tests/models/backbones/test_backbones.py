"""A backbone is loaded whole and as it was trained, or refused."""

import io
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import transformers
from tiny import annotated, config_for, drop_weights, edit_json, make_encoder, reviews, untrained
from tokenizers import Tokenizer

from fairseq_setie import Extractor, SetieError
from fairseq_setie.compute.packing import Sources
from fairseq_setie.decoding import Decoding
from fairseq_setie.models.backbones import pretrained
from fairseq_setie.models.seq2seq.initialise import initialise
from fairseq_setie.retrieval import rerankers

RECORDS = [annotated("The soup was cold.", ("entity", "dish", ("mention", "soup"))), *reviews()[:3]]


@pytest.fixture
def copy_of(backbones, encoders, tmp_path):
    return lambda family: Path(shutil.copytree((backbones | encoders)[family], tmp_path / family))


def model_on(folder, target="pointer"):
    return untrained(config_for(RECORDS, str(folder), target), str(folder))


@pytest.mark.parametrize(
    ("family", "target", "part"),
    [
        ("bart", "pointer", "decoder."),
        ("bart", "pointer", "shared"),
        ("bart", "rebel", "encoder.layers.1.fc1.bias"),
        ("t5", "pointer", "decoder."),
        ("t5", "sel", "shared"),
        ("bert", "pointer", "layer.1."),
        ("bert", "bio", "word_embeddings"),
        ("distilbert", "bio", "layer.0."),
    ],
)
def test_missing_weights_are_refused(copy_of, family, target, part):
    drop_weights(folder := copy_of(family), part)
    with pytest.raises(SetieError, match="no trained weights for"):
        model_on(folder, target)


@pytest.mark.parametrize(("family", "target"), [("bert", "pointer"), ("roberta", "bio"), ("mpnet", "bio")])
def test_the_pooler_is_not_needed(copy_of, encoders, family, target):
    drop_weights(folder := copy_of(family), "pooler")
    whole, without = (model_on(each, target).encoder.state_dict() for each in (encoders[family], folder))
    torch.testing.assert_close(without, whole)


def test_an_untied_head_is_needed_only_to_write_text(copy_of):
    drop_weights(folder := copy_of("flan"), "lm_head")
    edit_json(folder / "config.json", tie_word_embeddings=False)
    model_on(folder)
    with pytest.raises(SetieError, match=r"no trained weights for head\.weight"):
        model_on(folder, "sel")


def test_first_weights_that_leave_a_gap_are_refused(bart):
    config = config_for(RECORDS, bart)
    weights = pretrained.weights(bart, config.architecture)
    del weights["decoder.layers.1.cross.output.weight"]
    with pytest.raises(SetieError, match=r"decoder\.layers\.1\.cross\.output\.weight"):
        initialise(config.kind.build(config), weights, config.tokenizer.size, config.target.symbols)


@pytest.mark.parametrize(
    ("family", "target", "field"), [("bart", "pointer", "decoder_layers"), ("bert", "bio", "num_hidden_layers")]
)
def test_a_backbone_that_changed_after_preparing_is_refused(copy_of, family, target, field):
    config = config_for(RECORDS, str(folder := copy_of(family)), target)
    edit_json(folder / "config.json", **{field: 1})
    with pytest.raises(SetieError, match="changed since the data was prepared"):
        untrained(config, str(folder))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"d_model": 24}, "another shape"),
        ({"vocab_size": 300}, "its embedding only 300"),
        ({"activation_function": "mish"}, "activation is 'mish'"),
    ],
)
def test_a_configuration_that_does_not_fit_is_refused(copy_of, fields, message):
    edit_json((folder := copy_of("bart")) / "config.json", **fields)
    with pytest.raises(SetieError, match=message):
        model_on(folder)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_truncated_file_is_refused(copy_of, name):
    path = copy_of("bart") / name
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(SetieError, match="cannot load the backbone"):
        model_on(path.parent)


@pytest.mark.parametrize("family", ["bart", "t5", "bert"])
def test_a_backbone_without_a_tokenizer_is_refused(copy_of, family):
    for path in (folder := copy_of(family)).glob("tokenizer*"):
        path.unlink()
    with pytest.raises(SetieError, match="cannot load the backbone"):
        pretrained.describe(str(folder))


def test_the_tokenizer_of_byt5_is_refused(copy_of):
    for path in (folder := copy_of("t5")).glob("tokenizer*"):
        path.unlink()
    transformers.ByT5Tokenizer().save_pretrained(folder)
    with pytest.raises(SetieError, match="ByT5Tokenizer is not a fast tokenizer"):
        pretrained.describe(str(folder))


@pytest.mark.parametrize("target", ["pointer", "rebel"])
def test_a_special_token_may_lie_beyond_the_embedding(copy_of, target):
    """As `<mask>` does in facebook/bart-large-cnn."""
    tokenizer = Tokenizer.from_file(path := str((folder := copy_of("bart")) / "tokenizer.json"))
    tokenizer.add_special_tokens([*(f"<spare{n}>" for n in range(900 - tokenizer.get_vocab_size())), "<mask>"])
    tokenizer.save(path)
    config = config_for(RECORDS, str(folder), target)
    model = untrained(config, str(folder))
    assert config.tokenizer.size == 901
    assert model.embedding[:900].equal(transformers.AutoModel.from_pretrained(folder).shared.weight)
    assert Extractor(model, config, Decoding(beam=1)).extract("<mask> soup")


@pytest.mark.parametrize("family", ["roberta", "xlm-roberta", "camembert"])
@pytest.mark.parametrize("padding", [0, 3])
def test_positions_start_after_the_padding_id(tmp_path, family, padding):
    backbone = make_encoder(tmp_path, family, padding)
    model, ids = model_on(backbone, "bio"), list(range(10, 10 + 129 - padding))
    assert model.architecture.positions == len(ids)
    expected = transformers.AutoModel.from_pretrained(backbone)(torch.tensor([ids])).last_hidden_state[0]
    actual = model.encoder(Sources.of([ids]), torch.zeros(len(ids), dtype=torch.bool))
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("load", [pretrained.describe, rerankers.load])
def test_a_model_with_its_own_code_is_refused_without_a_question(copy_of, load, monkeypatch, capsys):
    edit_json((folder := copy_of("bert")) / "config.json", model_type="own", auto_map={"AutoConfig": "own.Config"})
    (folder / "own.py").write_text("print('ran')")
    monkeypatch.setattr("sys.stdin", stdin := io.StringIO("yes\n"))
    with pytest.raises(SetieError, match="code of its own"):
        load(str(folder))
    assert (stdin.read(), capsys.readouterr().out) == ("yes\n", "")


def test_only_one_module_loads_from_transformers():
    package = Path(pretrained.__file__).parents[2]
    assert [path.name for path in package.rglob("*.py") if ".from_pretrained(" in path.read_text("utf-8")] == ["hub.py"]


def test_a_backbone_is_the_same_after_an_upgrade_of_transformers(encoders):
    """`--start-from` and a resume compare architectures."""
    now = pretrained.describe(encoders["distilbert"], encoder=True)[0]
    assert transformers.__version__ in now.config
    assert replace(now, config=now.config.replace(transformers.__version__, "5.0.0")) == now != replace(now, width=1)
