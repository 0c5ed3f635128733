"""With torch's private operations hidden or changed, the results are those of plain torch."""

import re
import sys
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from tiny import config_for, reviews, run, untrained

from fairseq_setie import Extractor, storage
from fairseq_setie.compute import kernels, private_ops
from fairseq_setie.compute import precision as precisions
from fairseq_setie.compute.kernels import Linear

PROBES = [each for each in vars(private_ops).values() if hasattr(each, "cache_clear")]
OPERATIONS = {
    "mkldnn": ["_linear_pointwise", "_reorder_linear_weight"],
    "onednn": ["qlinear_prepack", "qlinear_pointwise"],
}
needs_onednn = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")


@pytest.fixture(autouse=True)
def probe_again():
    forget()
    yield
    forget()


def forget():
    for probe in PROBES:
        probe.cache_clear()


def with_other_arguments(operation):
    return lambda only: None


def with_other_results(operation):
    def changed(*arguments):
        result = operation(*arguments)
        return result if result is None or result.is_mkldnn else result + 1

    return changed


@pytest.fixture(params=[None, with_other_arguments, with_other_results])
def spoil(request, monkeypatch):
    """A function that hides or changes all the private operations."""

    def changed(operation):
        function = request.param(operation)
        function.default = function
        return function

    def apply():
        for space, names in OPERATIONS.items():
            real = getattr(torch.ops, space)
            kept = {name: changed(getattr(real, name)) for name in names if request.param and hasattr(real, name)}
            monkeypatch.setattr(torch.ops, space, SimpleNamespace(**kept))
        if request.param:
            monkeypatch.setattr(torch, "_foreach_lerp_", request.param(lambda *_: None))
        else:
            monkeypatch.delattr(torch, "_foreach_lerp_")
        forget()

    return apply


@pytest.fixture
def layer(monkeypatch):
    """A small model, on a CPU that claims every precision."""
    monkeypatch.setattr(precisions, "check_precision", lambda *_: None)
    torch.manual_seed(0)
    model = torch.nn.Sequential(Linear(48, 20))
    torch.nn.Linear.reset_parameters(model[0])
    return model.requires_grad_(False)


@needs_onednn
def test_this_torch_has_them():
    """If it fails after an upgrade, the results are still right, but come more slowly."""
    assert private_ops.has_fused_linear() and private_ops.has_packed_weights(torch.float32)
    assert private_ops.has_int8() and private_ops._has_foreach_lerp()
    assert private_ops.has_packed_weights(torch.bfloat16) or not precisions.gains_from_bf16(torch.device("cpu"))


@pytest.mark.parametrize("target", ["pointer", "rebel"])
def test_a_model_extracts_the_same_without_them(bart, target, spoil, tmp_path):
    config = config_for(reviews(), bart, target)
    storage.Stored(config, untrained(config, bart).state_dict()).save(tmp_path / "model")

    def extracted():
        (record,) = Extractor.load(tmp_path / "model", "cpu", beam=1).extract("The soup was cold.")
        return list(map(str, record.objects))

    expected = extracted()
    spoil()
    assert extracted() == expected
    assert not private_ops.has_fused_linear() and not private_ops.has_packed_weights(torch.float32)


@pytest.mark.parametrize("gelu", [False, True])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-6), ("bf16", 0.03), ("int8", 1e-6)])
def test_each_precision_runs_without_them(layer, precision, tolerance, gelu, spoil, caplog):
    expected = layer[0](rows := torch.randn(37, 48), gelu)
    spoil()
    precisions.freeze(layer, precision)
    with torch.inference_mode():
        torch.testing.assert_close(layer[0](rows, gelu).float(), expected, atol=tolerance, rtol=tolerance)
    assert ("runs in fp32" in caplog.text) == (precision == "int8")


@needs_onednn
@pytest.mark.parametrize("gelu", [False, True])
def test_int8_is_near_fp32(layer, gelu):
    expected = layer[0](rows := torch.randn(37, 48), gelu)
    precisions.freeze(layer, "int8")
    assert 0 < (deepcopy(layer)[0](rows, gelu) - expected).norm() / expected.norm() < 0.02


@pytest.mark.parametrize("gelu", [False, True])
@pytest.mark.parametrize("features", [{"avx2"}, {"avx2", "avx512_f"}])
def test_few_and_many_rows_give_the_same_on_any_processor(layer, gelu, features, monkeypatch):
    expected = layer[0](rows := torch.randn(200, 48), gelu)
    monkeypatch.setattr(kernels, "cpu_has", features.__contains__)
    precisions.freeze(layer, "fp32")
    with torch.inference_mode():
        for count in 5, 200:
            torch.testing.assert_close(layer[0](rows[:count], gelu), expected[:count])


def test_a_running_mean_is_the_same_without_them(spoil):
    means, ends = [torch.zeros(2), torch.ones(1)], [torch.ones(2), torch.zeros(1)]
    private_ops.lerp_all_(means, ends, 0.5)
    spoil()
    private_ops.lerp_all_(means, ends, 0.5)
    assert [each.tolist() for each in means] == [[0.75, 0.75], [0.25]]


@needs_onednn
def test_a_probe_runs_once_and_ignores_the_state_of_its_caller():
    state = torch.get_rng_state()
    with torch.autocast("cpu", torch.bfloat16), torch.device("meta"):
        assert private_ops.has_fused_linear() and private_ops.has_fused_linear()
    assert private_ops.has_fused_linear.cache_info().misses == 1 and torch.get_rng_state().equal(state)


def test_importing_probes_nothing():
    code = (
        "import fairseq_setie.extractor; from fairseq_setie.compute import private_ops as ops;"
        "print(sum(each.cache_info().misses for each in vars(ops).values() if hasattr(each, 'cache_info')))"
    )
    assert run(sys.executable, "-c", code).stdout == "0\n"


def test_no_other_module_uses_one():
    private = re.compile(r"\btorch\.ops\b|\btorch(\.\w+)*\._[A-Za-z]|from torch\S* import .*\b_[A-Za-z]")
    package = Path(private_ops.__file__).parents[1]
    assert [path.name for path in package.rglob("*.py") if private.search(path.read_text("utf-8"))] == [
        "private_ops.py"
    ]
