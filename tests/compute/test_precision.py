from copy import deepcopy
from dataclasses import replace

import pytest
import torch
from tiny import DEVICES, config_for, reviews, untrained

from fairseq_setie import SetieError
from fairseq_setie.compute import kernels
from fairseq_setie.compute import precision as precisions
from fairseq_setie.compute.kernels import Linear
from fairseq_setie.compute.precision import check_precision, freeze, frozen_copy
from fairseq_setie.decoding.search import START
from fairseq_setie.models.tagger.model import Sentences

ERRORS = {"fp32": 1e-5, "bf16": 0.03, "int8": 0.08}


def frozen(model, precision, device="cpu"):
    try:
        check_precision(precision, torch.device(device))
    except SetieError as error:
        pytest.skip(str(error))
    freeze(model.requires_grad_(False).to(device), precision)
    return model


def assert_near(actual, expected, precision):
    error = (actual.cpu() - expected).norm() / expected.norm()
    assert (0 if precision == "fp32" else ERRORS["fp32"]) <= error < ERRORS[precision]


def sources_of(config):
    return [source for record in reviews("test")[:5] for source in config.windowing.sources(record)]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("precision", ERRORS)
@pytest.mark.parametrize(
    ("family", "target"), [("bart", "pointer"), ("t5", "pointer"), ("flan", "rebel"), ("modernbert", "pointer")]
)
def test_steps_stay_near_the_unfrozen_models(backbones, encoders, family, target, precision, device):
    config = config_for(reviews(), backbone := (backbones | encoders)[family], target)
    model, sources = untrained(config, backbone), [source.ids for source in sources_of(config)]

    @torch.inference_mode()
    def logits():
        stepper, rows = model.stepper(sources), range(len(sources))
        stepper.step(rows, rows, [START] * len(rows), None)
        return stepper.step([0, 0, 3], [0, 0, 3], [5, 6, 5], torch.arange(7).expand(3, -1))

    expected, names = logits(), list(model.state_dict())
    model = deepcopy(frozen(model, precision, device))
    assert_near(logits(), expected, precision)
    assert list(model.state_dict()) == names


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("precision", ERRORS)
def test_the_tagger_stays_near_too(bert, precision, device):
    config = config_for([], bert, "bio")
    model, sentences = untrained(config, bert), Sentences.of(sources_of(config))
    expected = model.encoder(sentences.sources, sentences.in_context).detach()
    frozen(model, precision, device)
    with torch.inference_mode():
        sentences = sentences.to(device)
        assert_near(model.encoder(sentences.sources, sentences.in_context), expected, precision)


@pytest.mark.parametrize(
    ("family", "target", "width", "has_bf16", "expected"),
    [
        ("bert", "spans", 768, True, "bf16"),
        ("bert", "spans", 768, False, "fp32"),
        ("bert", "spans", 48, True, "fp32"),
        ("modernbert", "spans", 768, True, "fp32"),
        ("bert", "pointer", 768, True, "fp32"),
    ],
)
def test_the_default_is_bf16_only_where_spans_gains(encoders, monkeypatch, family, target, width, has_bf16, expected):
    monkeypatch.setattr(kernels, "gains_from_bf16", lambda _: has_bf16)
    config = config_for(reviews(), encoders[family], target)
    config = replace(config, architecture=replace(config.architecture, width=width))
    assert config.kind.precision(config, torch.device("cpu")) == expected


def test_a_frozen_copy_leaves_the_model_to_be_trained():
    model = torch.nn.Sequential(Linear(8, 4))
    torch.nn.Linear.reset_parameters(model[0])
    copy, rows = frozen_copy(model, "fp32"), torch.randn(3, 8)
    model(rows).sum().backward()
    assert model.training and type(model[0]) is Linear and copy[0].weight is model[0].weight
    with torch.inference_mode():
        torch.testing.assert_close(copy(rows), model(rows))


def test_in_int8_a_row_does_not_depend_on_the_others():
    torch.manual_seed(0)
    model = torch.nn.Sequential(Linear(48, 20))
    torch.nn.Linear.reset_parameters(model[0])
    rows = torch.randn(37, 48)
    rows[1], rows[2] = rows[1] * 1e4, 0
    together = frozen(model, "int8")(rows)
    assert torch.equal(together, torch.cat([model(row[None]) for row in rows]))
    assert torch.equal(together[2], model[0].bias)


@pytest.mark.parametrize("rows", [1, 300])
@pytest.mark.parametrize("sign", [1, -1])
def test_no_sum_overflows_in_int8(rows, sign):
    model = torch.nn.Sequential(Linear(768, 64, bias=False))
    model[0].weight.data.fill_(sign)
    torch.testing.assert_close(frozen(model, "int8")(torch.ones(rows, 768)), torch.full((rows, 64), 768.0 * sign))


@pytest.mark.parametrize(
    ("precision", "message"), [("fp16", "one of fp32, bf16, int8"), ("bf16", "bf16 itself"), ("int8", "AVX2")]
)
def test_what_the_hardware_lacks_is_refused(monkeypatch, precision, message):
    monkeypatch.setattr(precisions, "gains_from_bf16", lambda _: False)
    monkeypatch.setattr(precisions, "cpu_has", lambda _: False)
    with pytest.raises(SetieError, match=message):
        check_precision(precision, torch.device("cpu"))


def test_int8_is_refused_on_a_gpu():
    with pytest.raises(SetieError, match="needs a CPU"):
        check_precision("int8", torch.device("cuda"))


def test_a_model_with_none_of_our_layers_runs_in_fp32_alone():
    model = frozen(torch.nn.Linear(2, 2), "fp32")
    with pytest.raises(SetieError, match="backbone"):
        frozen(model, "bf16")
