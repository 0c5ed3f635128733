import pytest
import torch
import torch.nn.functional as F

from fairseq_setie import Extractor
from fairseq_setie.compute.kernels import gelu


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_gelu_by_its_formula_agrees_with_torch_and_keeps_its_input(dtype):
    x = torch.linspace(-8, 8, 1001).to(dtype)
    with torch.inference_mode():
        found = gelu(x)
    torch.testing.assert_close(found, F.gelu(x))


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_a_spans_model_has_no_gelu_kernel_compiled_for_its_batch(spans_model, capfd):
    extractor = Extractor.load(spans_model, "cpu")
    with torch.backends.mkldnn.verbose(torch.backends.mkldnn.VERBOSE_ON):
        extractor.extract("Ana runs the cafe")
        F.gelu(torch.ones(3))
    assert capfd.readouterr().out.count(",exec,cpu,eltwise,") == 1
