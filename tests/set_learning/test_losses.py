import math

import pytest
import torch
from tiny import DEVICES

from fairseq_setie import set_loss
from fairseq_setie.set_learning.losses import seq2set_loss, setrnn_loss, uniform_loss

# Source 1 has p = 1/16 at length 2 and p = 1/8 at length 3; source 0 has p = 1/9 at length 2.
LOG_PROBS, LENGTHS, IDS = torch.tensor([1 / 16, 1 / 9, 1 / 8]).log(), torch.tensor([2, 2, 3]), torch.tensor([1, 0, 1])


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("loss", "inside_the_log"),
    [
        (set_loss, [1 / 3, 1 / 4 + 1 / 2]),
        (setrnn_loss, [1 / 9, 1 / 16 + 1 / 8]),
        (uniform_loss, [1 / 3, 1 / 4 * 1 / 2]),
    ],
)
def test_worked_by_hand(loss, inside_the_log, device):
    inputs = [each.to(device) for each in (LOG_PROBS, LENGTHS, IDS)]
    expected = pytest.approx([-math.log(value) for value in inside_the_log])
    assert loss(*inputs).tolist() == expected
    assert loss(*inputs, num_sources=2).tolist() == expected


def test_one_ordering_gives_equation_1():
    torch.manual_seed(0)
    logits, target = torch.randn(5, 7), torch.randint(7, (5,))
    log_prob = logits.log_softmax(1)[range(5), target].sum()
    loss = set_loss(log_prob[None], torch.tensor([5]), torch.tensor([0]))
    assert loss.item() == pytest.approx(torch.nn.functional.cross_entropy(logits, target).item())


def test_stays_finite_and_in_fp32_far_from_zero():
    log_probs = torch.tensor([-2048.0, -2048.0, -1.0], dtype=torch.bfloat16, requires_grad=True)
    losses = set_loss(log_probs, torch.tensor([1, 1, 1]), torch.tensor([0, 0, 1]))
    losses.sum().backward()
    assert losses.dtype == torch.float32
    assert losses.tolist() == pytest.approx([2048 - math.log(2), 1])
    assert log_probs.grad.tolist() == [-0.5, -0.5, -1]


def test_gradients():
    assert torch.autograd.gradcheck(lambda each: set_loss(each, LENGTHS, IDS), LOG_PROBS.double().requires_grad_())


@pytest.mark.parametrize("device", DEVICES[1:])
def test_needs_no_host_sync(device):
    inputs = [each.to(device) for each in (LOG_PROBS, LENGTHS, IDS)]
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = set_loss(*inputs, num_sources=2)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert losses.shape == (2,)


def test_seq2set_raises_each_token_by_its_advantage():
    log_probs = torch.zeros(1, 3, requires_grad=True)
    seq2set_loss(log_probs, torch.tensor([[0.5, 0.0, -0.25]])).backward()
    assert (-log_probs.grad[0]).tolist() == [0.5, 0.0, -0.25]
