import math

import pytest
import torch

from fairseq_setie.models.tagger.focal import class_weights, focal_loss


def test_equation_1_by_hand():
    log_probs = torch.tensor([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]]).log()
    losses = focal_loss(log_probs, torch.tensor([1, 2]), torch.tensor([1.0, 2.0, 0.5]), gamma=2)
    assert losses.tolist() == pytest.approx([-2 * 0.75**2 * math.log(0.25), -0.5 * 0.2**2 * math.log(0.8)])


@pytest.mark.parametrize("gamma", [0, 0.5, 2])
def test_a_certain_word_has_a_finite_gradient(gamma):
    logits = torch.tensor([[200.0, 0.0]], requires_grad=True)
    focal_loss(logits.log_softmax(1), torch.tensor([0]), torch.ones(2), gamma).sum().backward()
    assert logits.grad.abs().max() < 1e-6


@pytest.mark.parametrize(
    ("weighting", "common", "rare"),
    [("constant", 1, 1), ("inverse", 0.4, 1.6), ("softmax", 2 / (1 + math.exp(0.75)), 2 / (1 + math.exp(-0.75)))],
)
def test_class_weights_have_mean_1_and_allow_for_unseen_tags(weighting, common, rare):
    assert class_weights(torch.tensor([4.0, 0.0, 1.0]), weighting).tolist() == pytest.approx([common, 1, rare])
