"""ONNX exports. Each takes seconds to make, so the tests share a few."""

import json
import pickle
import shutil
from dataclasses import replace

import onnx
import pytest
import torch
from onnx.numpy_helper import to_array
from span_cases import config_of, eager
from tiny import ROOT, annotated, config_for, edit_json, reviews, untrained

from fairseq_setie import Extractor, Record, SetieError, storage
from fairseq_setie.cli import main
from fairseq_setie.models.spans.graphs import CANDIDATES, text_inputs
from fairseq_setie.retrieval import Retrieval

DISH = annotated("The lemon soup was cold.", ("entity", "dish", ("mention", "lemon soup")))
TEXTS = ["", " ", "a", "Zoë’s 北京烤鸭  👩‍🍳 [SEP] ok", "soup " * 300, *(record.text for record in reviews()[:12])]
RECORDS = [
    Record(str(number), text, context=({"text": "The service is what waiters do."},) * (number % 3))
    for number, text in enumerate(TEXTS)
]


def exported(folder, config, model, *flags):
    """The folders of `model` for torch and for ONNX Runtime."""
    storage.Stored(config, model.state_dict()).save(folder / "torch")
    assert main(["export", str(folder / "torch"), str(folder / "onnx"), "--onnx", *flags]) == 0
    return folder / "torch", folder / "onnx"


@pytest.fixture(scope="module")
def tagger(bert, tmp_path_factory):
    config = config_for([DISH], bert, "bio", context=64, retrieval=Retrieval(titles=True))
    model = untrained(config, bert)
    torch.nn.init.normal_(model.link, std=0.1)
    for weight in model.crf.parameters():
        torch.nn.init.normal_(weight)
    return exported(tmp_path_factory.mktemp("tagger"), config, model)


@pytest.fixture
def copy(tagger, tmp_path):
    return shutil.copytree(tagger[1], tmp_path / "model")


def scores(records):
    return {(record.id, str(item)): item.score for record in records for item in record.objects}


def assert_same(folders, **settings):
    """In one batch, and each text alone, which makes many an axis as short as it can be."""
    original, export = (Extractor.load(folder, "cpu", **settings) for folder in folders)
    expected = scores(original.extract(RECORDS))
    assert len({id for id, _ in expected}) > 10
    assert scores(export.extract(RECORDS)) == pytest.approx(expected, abs=2e-4)
    assert scores(record for each in RECORDS for record in export.extract(each)) == pytest.approx(expected, abs=2e-4)


def test_a_tagger_finds_what_it_does_on_torch(tagger):
    windowing = storage.read_config(tagger[1]).windowing
    assert any(source.links for record in RECORDS for source in windowing.sources(record))
    assert_same(tagger)


def test_a_spans_model_finds_what_it_does_on_torch(bert, tmp_path):
    """It has entities, relations, events, an implicit argument and attributes."""
    config = replace(config_of("attributes", bert), context=64)
    folders = exported(tmp_path, config, eager(config, bert, bias=-1))
    assert_same(folders, threshold=0.1)
    found = [item for record in Extractor.load(folders[1], threshold=0.1).extract(RECORDS) for item in record.objects]
    assert {item.kind for item in found if item.attributes} == {"entity", "relation", "event"}


def test_unlikely_spans_keep_their_scores(bert, tmp_path):
    """A trained model gives most spans log-odds of about -20, where ONNX Runtime's sigmoid is 0."""
    config = config_of("triplets", bert)
    engines = [Extractor.load(each, "cpu").model for each in exported(tmp_path, config, eager(config, bert, bias=-20))]
    sources = list(config.windowing.sources(Record("1", "cold soup")))
    inputs, at = text_inputs(sources, config.target.width), CANDIDATES.outputs.index("log_odds")
    expected, found = (engine.fetch(engine.run(CANDIDATES, *inputs)[at]) for engine in engines)
    assert expected.min() > -50 and found == pytest.approx(expected, abs=0.01)


def test_an_encoder_that_transformers_runs_is_exported_too(encoders, tmp_path):
    config = config_for([DISH], encoders["distilbert"], "bio")
    assert_same(exported(tmp_path, config, untrained(config, encoders["distilbert"])))


def test_int8_is_close_and_the_same_in_any_batch(tagger, tmp_path):
    assert main(["export", str(tagger[0]), str(tmp_path), "--onnx", "--precision", "int8"]) == 0
    extractor = Extractor.load(tmp_path)
    exact, rounded = scores(Extractor.load(tagger[1]).extract(RECORDS)), scores(extractor.extract(RECORDS))
    assert rounded != exact and len(rounded.keys() & exact) > 0.9 * len(exact)
    assert scores(record for each in RECORDS for record in extractor.extract(each)) == pytest.approx(rounded, abs=0.01)
    weights = onnx.load(tmp_path / "setie-tag.onnx").graph.initializer
    assert max(abs(to_array(each)).max() for each in weights if each.data_type == each.INT8) == 64  # safe without VNNI
    assert "ONNX Runtime, in int8" in (tmp_path / "README.md").read_text()


def test_an_export_holds_no_path(tagger):
    for path in tagger[1].iterdir():
        assert not any(place.encode() in path.read_bytes() for place in (str(ROOT), "site-packages", "pytest-"))


def test_a_download_from_the_hub_runs(copy, tmp_path, monkeypatch):
    """The hub's cache has each file as a link to a blob, and those may lie in different folders."""
    (snapshot := tmp_path / "snapshots" / "main").mkdir(parents=True)
    blobs = copy.rename(tmp_path / "blobs")

    def download(name, allow_patterns):
        for number, path in enumerate([path for pattern in allow_patterns for path in blobs.glob(pattern)]):
            (blobs / str(number)).mkdir()
            (snapshot / path.name).symlink_to(path.rename(blobs / str(number) / "blob"))
        return snapshot

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    assert scores(Extractor.load("owner/model").extract(RECORDS))


def test_it_pickles(tagger):
    extractor = Extractor.load(tagger[1])
    assert pickle.loads(pickle.dumps(extractor)).extract(RECORDS) == extractor.extract(RECORDS)


@pytest.mark.parametrize("name", ["setie-tag.onnx", "setie-tag.onnx.data"])
@pytest.mark.parametrize("share", [None, 0, 0.5])
def test_a_missing_or_damaged_file_is_named(copy, name, share, capfd):
    whole = (path := copy / name).read_bytes()
    path.unlink()
    if share is not None:
        path.write_bytes(whole[: int(len(whole) * share)])
    with pytest.raises(SetieError, match=rf"{name}\b.* is missing or damaged"):
        Extractor.load(copy)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"version": 2}, "graphs of version 2.*upgrade"),
        ({"precision": "fp32"}, "onnx.version is missing"),
        ({"version": 1, "precision": "fp8"}, "onnx.precision"),
        (None, "the field onnx must be"),
    ],
)
def test_a_later_version_or_a_damaged_field_is_refused(copy, settings, message):
    edit_json(copy / "setie-model.json", onnx=settings)
    with pytest.raises(SetieError, match=message):
        Extractor.load(copy)


@pytest.mark.parametrize(("settings", "message"), [({"device": "cuda"}, "on the CPU"), ({"precision": "int8"}, "fp32")])
def test_a_setting_that_it_cannot_follow_is_refused(tagger, settings, message):
    with pytest.raises(SetieError, match=message):
        Extractor.load(tagger[1], **settings)


def test_what_cannot_be_exported_is_refused(bart, encoders, tagger, tmp_path, setie):
    for backbone, target in (bart, "pointer"), (encoders["distilbert"], "bio"):
        config = config_for([DISH], backbone, target)
        storage.Stored(config, untrained(config, backbone).state_dict()).save(tmp_path / target)
    for arguments, message in [
        ((tmp_path / "pointer", "--onnx"), "a pointer model cannot run on ONNX"),
        ((tmp_path / "bio", "--onnx", "--precision", "int8"), "needs a BART, T5, BERT or RoBERTa"),
        ((tagger[0], "--precision", "int8"), "--precision needs --onnx"),
        ((tagger[1],), "is an ONNX export"),
    ]:
        status, _, error = setie("export", arguments[0], tmp_path / "out", *arguments[1:])
        assert status == 1 and message in error and not (tmp_path / "out").exists()


def test_overwriting_leaves_no_graph_behind(tagger, copy, setie):
    (copy / "mine.onnx").touch()
    assert setie("export", tagger[0], copy, "--overwrite")[0] == 0
    assert [path.name for path in copy.glob("*.onnx*")] == ["mine.onnx"]
    assert "onnx" not in json.loads((copy / "setie-model.json").read_text())
