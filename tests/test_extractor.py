import multiprocessing
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pandas
import pytest
import torch
from tiny import config_for, reviews, untrained

from fairseq_setie import Extractor, Record, SetieError, storage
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


def test_a_threshold_holds_for_its_call_only(folder):
    text, strict = "Café soup!", Extractor.load(folder, beam=200, threshold=0.9)
    found = strict.extract(text, threshold=0)
    assert found[0].objects
    assert found == Extractor.load(folder, beam=200, threshold=0).extract(text)
    assert strict.extract(text)[0].objects == ()
    with pytest.raises(SetieError, match="from 0 to below 1"):
        strict.extract(text, threshold=1)


def test_a_pickle_serves_a_new_process_in_another_folder(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder.parent)
    extractor, texts = Extractor.load("model", "cpu", beam=200, threshold=0), ["Café soup!", "Tea?"]
    monkeypatch.chdir(tmp_path)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        found = pool.map_async(extractor.extract, texts).get(timeout=120)
    assert found[0][0].objects
    assert found == [extractor.extract(text) for text in texts]


def test_a_pickle_is_small_and_its_model_is_loaded_once(folder):
    pickled = pickle.dumps(Extractor.load(folder))
    assert len(pickled) < 1000
    assert pickle.loads(pickled).model is pickle.loads(pickled).model


def test_a_pickle_refuses_another_model_in_the_same_place(folder, tmp_path):
    pickled = pickle.dumps(Extractor.load(shutil.copytree(folder, tmp_path / "model")))
    stored = storage.load(folder)
    shutil.rmtree(tmp_path / "model")
    storage.Stored(stored.config, {name: 2 * value for name, value in stored.weights.items()}).save(tmp_path / "model")
    with pytest.raises(SetieError, match="no longer the model"):
        pickle.loads(pickled)


def test_a_model_that_was_never_stored_is_pickled_whole(bart):
    config = config_for(reviews(), bart)
    extractor = Extractor(untrained(config, bart), config, Decoding(beam=200, threshold=0))
    found = extractor.extract("Café soup!")
    assert found[0].objects
    assert pickle.loads(pickle.dumps(extractor)).extract("Café soup!") == found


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


@pytest.mark.parametrize("dtype", [object, "str", "string", "string[pyarrow]", "category"])
def test_a_missing_value_in_a_series_is_a_blank_text(extractor, dtype):
    series = pandas.Series([None, "Tea?", float("nan"), pandas.NA], index=[7, 7, 5, 1], dtype="string").astype(dtype)
    assert extractor.extract(series) == extractor.extract(["", "Tea?", "", ""])


def test_a_dataframe_keeps_its_other_columns_as_json(extractor):
    columns = {"Review": ["Tea?", None], "stars": [4.5, None], "day": pandas.to_datetime(["2024-05-01", None])}
    frame = pandas.DataFrame(columns | {"ID": [2**60 + 1, 8], 0: [[1], []]}).set_index("ID")
    first, second = extractor.extract(frame, column="Review")
    assert (first.id, first.objects) == (str(2**60 + 1), extractor.extract("Tea?")[0].objects)
    assert first.meta == {"ID": 2**60 + 1, "stars": 4.5, "day": "2024-05-01 00:00:00", "0": [1]}
    assert second == Record("8", "", meta={"ID": 8, "stars": None, "day": None, "0": []})


@pytest.mark.parametrize(
    ("column", "error", "message"),
    [
        (None, SetieError, "needs its column named.*'Review', 'stars'"),
        ("text", SetieError, "no column 'text'.*'Review', 'stars'"),
        ("stars", TypeError, "row 1 of the column 'stars' must be a str, not 4"),
    ],
)
def test_a_dataframe_needs_its_column_of_text_named(extractor, column, error, message):
    with pytest.raises(error, match=message):
        extractor.extract(pandas.DataFrame({"Review": ["Tea?"], "stars": [4]}), column=column)
