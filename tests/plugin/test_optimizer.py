import pytest
import torch
from tiny import DEVICES

from fairseq_setie.plugin.optimizer import FusedAdamW, FusedAdamWConfig


@pytest.mark.parametrize("device", DEVICES)
def test_equals_scaling_then_clipping_then_adamw(device):
    torch.manual_seed(0)
    ours = torch.randn(50, device=device, requires_grad=True)
    plain = ours.detach().clone().requires_grad_()
    fused, reference = FusedAdamW(FusedAdamWConfig(lr=[0.1]), [ours]), torch.optim.AdamW([plain], lr=0.1)
    for size in (100, 0.01, 3):  # the second is not clipped
        gradient = torch.randn(50, device=device) * size
        fused.zero_grad()
        ours.backward(gradient.clone())
        fused.multiply_grads(1 / 4)
        norm = fused.clip_grad_norm(1.0)
        fused.step()
        plain.grad = gradient / 4
        torch.testing.assert_close(norm, torch.nn.utils.clip_grad_norm_(plain, 1.0))
        reference.step()
        torch.testing.assert_close(ours, plain)
