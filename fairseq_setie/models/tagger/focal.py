"""Focal loss (equation 1 of the retrieval-augmented NER paper), and its class weights (section 5.3.1)."""

import torch
from torch import Tensor

WEIGHTINGS = ("constant", "inverse", "softmax")


def focal_loss(log_probs: Tensor, tags: Tensor, weights: Tensor, gamma: float) -> Tensor:
    """[N] The loss of each token, from `log_probs` [N, tags], the gold `tags` [N] and the class `weights` [tags]."""
    right = log_probs.gather(1, tags[:, None])[:, 0]
    doubt = (1 - right.exp()).clamp(min=1e-12)  # at 0, a gamma below 1 has no gradient
    return -weights[tags] * doubt**gamma * right


def class_weights(counts: Tensor, weighting: str) -> Tensor:
    """[tags] Weights with a mean of 1. A tag that training never shows gets 1, and does not affect the others."""
    weights, seen = torch.ones(len(counts)), counts > 0
    if weighting != "constant":
        inverse = 1 / counts[seen]
        raw = inverse.softmax(0) if weighting == "softmax" else inverse
        weights[seen] = raw / raw.mean()
    return weights
