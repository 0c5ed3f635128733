from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest
import torch
from tiny import config_for, reviews, untrained

from fairseq_setie import Extractor, SetieError, storage
from fairseq_setie.decoding import Decoding


@pytest.fixture(scope="module")
def folder(bart, tmp_path_factory):
    config, folder = (
        config_for(reviews(), bart, by_sentence=True, cuts=[]),
        tmp_path_factory.mktemp("model") / "model",
    )
    model = untrained(config, bart)
    storage.Stored(config, model.state_dict()).save(folder)
    return folder


@pytest.fixture(scope="module")
def extractor(folder):
    loaded = Extractor.load(folder)
    return Extractor(loaded.model, loaded.config, Decoding(beam=200, threshold=0, margin=20))


def places(record, shift=0):
    return [
        [(start - shift, end - shift) for each in item.arguments for start, end in each.spans]
        for item in record.objects
    ]


def test_a_document_gives_what_its_sentences_give_each_in_its_place(extractor):
    sentence = "Café 😀 soup!"
    (alone,), (with_newline,) = extractor.extract(sentence), extractor.extract(sentence + "\n")
    (document,) = extractor.extract(f"{sentence}  {sentence}\n")
    assert places(alone)
    assert places(with_newline) == places(alone)
    assert places(document) == places(alone) + places(alone, shift=-len(sentence) - 2)


def test_threads_get_what_one_caller_gets(extractor):
    texts = [record.text[:9] for record in reviews("valid")[:8]]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(extractor.extract, texts)) == [extractor.extract(text) for text in texts]


def test_an_endless_stream_is_read_lazily(extractor):
    assert [record.id for record in islice(extractor.stream("" for _ in count()), 3)] == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("x" * 1_000_001, SetieError, "input 2: .*1,000,000"),
        ("\ud800", SetieError, "surrogate"),
        (None, TypeError, "input 2"),
    ],
    ids=["too long", "surrogate", "no text"],
)
def test_bad_input_is_named(extractor, text, error, message):
    with pytest.raises(error, match=message):
        extractor.extract(["", text])


def test_a_dict_is_not_taken_for_its_keys(extractor):
    with pytest.raises(TypeError, match="str or a Record"):
        extractor.extract({"text": "The soup was cold."})


def test_only_a_name_that_is_no_local_path_goes_to_the_hub(folder, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda name, **_: asked.append(name) or folder)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    assert Extractor.load("owner/model").config.schema.kinds == ["relation"]
    with pytest.raises(SetieError, match="neither a checkpoint"):
        Extractor.load("runs/mistyped")
    assert asked == ["owner/model"]


@pytest.mark.parametrize("device", ["gpu", "CPU", "cuda:x", "cuda:-1", "meta", "cpu:3", "cuda:7", "cuda:256", "hpu"])
def test_a_device_that_is_not_there_is_refused(folder, device, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with pytest.raises(SetieError, match=f"no device '?{device}"):
        Extractor.load(folder, device)


def test_a_kind_of_device_that_the_machine_lacks_is_refused(folder, monkeypatch):
    monkeypatch.setattr(torch.mps, "is_available", lambda: False)
    with pytest.raises(SetieError, match="no mps here"):
        Extractor.load(folder, "mps")
