import json
import shutil
from copy import deepcopy

import pytest
import safetensors.torch
import torch
from tiny import ROOT, config_for, drop_weights, edit_json, reviews, untrained

from fairseq_setie import Extractor, SetieError, storage
from fairseq_setie.storage.config import config_to_dict, load_config


class Payload:
    def __reduce__(self):
        return print, ("ran",)


def test_a_checkpoint_that_would_run_code_is_refused(tmp_path, capsys):
    torch.save({"task_state": Payload()}, tmp_path / "checkpoint.pt")
    with pytest.raises(SetieError, match="would run code"):
        Extractor.load(tmp_path / "checkpoint.pt")
    assert "ran" not in capsys.readouterr().out


@pytest.mark.parametrize(("content", "message"), [(b"", "not a whole checkpoint"), (None, "neither a checkpoint")])
def test_what_is_no_model_is_refused(tmp_path, content, message):
    if content is not None:
        (tmp_path / "model").write_bytes(content)
    with pytest.raises(SetieError, match=message):
        Extractor.load(tmp_path / "model")


def test_a_later_format_version_is_refused(bart, tmp_path):
    config = config_for(reviews(), bart)
    storage.Stored(config, untrained(config, bart).state_dict()).save(tmp_path / "model")
    assert config_to_dict(Extractor.load(tmp_path / "model").config) == config_to_dict(config)
    path = tmp_path / "model" / "setie-model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 99}))
    with pytest.raises(SetieError, match="format version 99"):
        Extractor.load(tmp_path / "model")


@pytest.fixture(scope="module")
def stored(bart):
    config = config_for(reviews(), bart)
    return storage.Stored(config, untrained(config, bart).state_dict())


@pytest.fixture
def folder(stored, tmp_path):
    stored.save(tmp_path / "model")
    return tmp_path / "model"


def assert_refused(model, message):
    with pytest.raises(SetieError, match=message) as caught:
        Extractor.load(model, "cpu")
    assert str(model) in str(caught.value) and "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["setie-model.json", "tokenizer.json", "model.safetensors"])
@pytest.mark.parametrize("content", [None, "half", "folder", b"", b"[]", b"{}", b"\xff\xfe", b"[" * 9000], ids=range(8))
def test_a_missing_or_damaged_file_is_named(folder, name, content):
    whole = (path := folder / name).read_bytes()
    path.unlink()
    if content == "folder":
        path.mkdir()
    elif content is not None:
        path.write_bytes(whole[: len(whole) // 2] if content == "half" else content)
    assert_refused(folder, f"{name}|neither a checkpoint")


def damaged(content):
    """Each field's name, with copies of `content` in which it is missing, or of another type."""
    for name, value in content.items():
        if name not in ("attributes", "provenance"):  # a model that has none need not say so
            yield name, {key: each for key, each in content.items() if key != name}
        yield name, content | {name: [[]]}
        if name in ("schema", "specials", "architecture", "calibration", "retrieval", "provenance", "sampling"):
            yield from ((f"{name}.{field}", content | {name: copy}) for field, copy in damaged(value))


def test_each_field_of_a_model_is_checked(folder):
    path = folder / "setie-model.json"
    for name, content in damaged(json.loads(path.read_text())):
        path.write_text(json.dumps(content))
        assert_refused(folder, f"the field {name}")


def test_each_field_of_prepared_data_is_checked(tmp_path):
    path = shutil.copytree(ROOT / "tests/released/2/pointer/data", tmp_path / "data") / "setie-data.json"
    whole = json.loads(path.read_text())
    for name, content in [*damaged(whole), ("splits.train.sources", whole | {"splits": {"train": {"records": 6}}})]:
        path.write_text(json.dumps(content))
        with pytest.raises(SetieError, match=f"setie-data.json is damaged: the field {name}"):
            load_config(path)


@pytest.mark.parametrize(
    ("part", "fields", "message"),
    [
        (None, {"target_format": "poem"}, "target_format"),
        (None, {"window": 0}, "window"),
        (None, {"architecture": None}, "no backbone"),
        (None, {"stock": {}}, "is damaged"),
        ("specials", {"eos": 10**6}, "specials"),
        ("calibration", {"temperature": 0}, "calibration"),
        ("calibration", {"cutoff": float("nan")}, "calibration.cutoff"),
        ("retrieval", {"passages": 0}, "passages"),
        ("schema", {"relations": {"likes": []}}, "schema"),
        ("architecture", {"colour": "red"}, "architecture.colour is unknown"),
        ("architecture", {"activation": "mish"}, "architecture.activation"),
        ("architecture", {"vocabulary": 300}, "its embedding only 300"),
        ("architecture", {"width": 24}, r"its weight embedding is \[900, 48\]"),
        ("architecture", {"decoder_layers": 1}, "its weights hold decoder.layers.1"),
    ],
)
def test_an_impossible_value_is_refused(folder, part, fields, message):
    path = folder / "setie-model.json"
    edit_json(path, **({part: json.loads(path.read_text())[part] | fields} if part else fields))
    assert_refused(folder, message)


def test_a_missing_weight_is_named(folder):
    drop_weights(folder, "head.symbols")
    assert_refused(folder, "its weights lack head.symbols")


def test_weights_in_half_precision_are_widened(stored, folder):
    halved = {name: value.half() for name, value in stored.weights.items()}
    safetensors.torch.save_file(halved, folder / "model.safetensors")
    assert Extractor.load(folder, "cpu", beam=1).extract("The soup was cold.")


def test_each_part_of_a_checkpoint_is_checked(stored, tmp_path):
    weights = {f"core.{name}": value for name, value in stored.weights.items()}
    whole = {"model": weights, "task_state": {"blueprint": config_to_dict(stored.config), "stock": None}}
    torch.save(whole, path := tmp_path / "checkpoint.pt")
    Extractor.load(path, "cpu")
    content = path.read_bytes()
    for broken in content[: len(content) // 2], content[:80] + bytes(40) + content[120:]:
        path.write_bytes(broken)
        assert_refused(path, "not a whole checkpoint")

    config = "task_state", "blueprint"
    fields = [("model",), ("model", "core.embedding"), ("task_state",), ("task_state", "stock"), config]
    for *parents, last in [*fields, (*config, "tokenizer"), (*config, "schema")]:
        for value in "missing", 3, "{":
            part = state = deepcopy(whole)
            for name in parents:
                part = part[name]
            part[last] = value
            if value == "missing":
                del part[last]
            torch.save(state, path)
            assert_refused(path, "is damaged|was not trained with")
