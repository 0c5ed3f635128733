"""The losses of "Set Learning for Generative Information Extraction" (Li et al., EMNLP 2023).

Each takes three tensors with one entry per ordering, in any order: `log_probs`, its summed log-probability;
`lengths`, its length L with end-of-sequence; and `sample_ids`, its source, from 0 to n - 1. Each returns n
losses, by id, in at least fp32. Passing `num_sources` spares a host sync.
"""

import torch
from torch import Tensor


def set_loss(log_probs: Tensor, lengths: Tensor, sample_ids: Tensor, num_sources: int | None = None) -> Tensor:
    """Equation 4: -log Σ p(ordering)^(1/L)."""
    return -_logsumexp_by(sample_ids, _widened(log_probs) / lengths, num_sources)


def setrnn_loss(log_probs: Tensor, lengths: Tensor, sample_ids: Tensor, num_sources: int | None = None) -> Tensor:
    """Equation 5: -log Σ p(ordering)."""
    return -_logsumexp_by(sample_ids, _widened(log_probs), num_sources)


def uniform_loss(log_probs: Tensor, lengths: Tensor, sample_ids: Tensor, num_sources: int | None = None) -> Tensor:
    """Equation 6: -Σ log p(ordering) / L."""
    return -_sum_by(sample_ids, _widened(log_probs) / lengths, num_sources)


LOSSES = {
    "set": set_loss,
    "seq2seq": set_loss,  # equation 1 is equation 4 on the reference ordering alone, which is all that it is given
    "setrnn": setrnn_loss,
    "uniform": uniform_loss,
}


def seq2set_loss(token_log_probs: Tensor, rewards: Tensor, baselines: Tensor) -> Tensor:
    """Section 3.5: self-critical policy gradient, for one sampled sequence of each source.

    `token_log_probs` and `rewards` are [sources, steps], and 0 beyond a sequence's end; `baselines` is
    [sources]. A token is credited with the rewards from its own step on, less what the baseline has yet to gain.
    """
    earned = rewards.cumsum(1) - rewards
    to_come = rewards.sum(1, keepdim=True) - earned
    advantages = to_come - (baselines[:, None] - earned).clamp(min=0)
    return -(advantages * _widened(token_log_probs)).sum(1)


def _widened(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))


def _sum_by(groups: Tensor, values: Tensor, count: int | None) -> Tensor:
    if count is None:
        count = int(groups.max()) + 1 if len(groups) else 0
    return values.new_zeros(count).index_add(0, groups, values)


def _logsumexp_by(groups: Tensor, values: Tensor, count: int | None) -> Tensor:
    groups = groups.long()
    lowest = torch.full_like(_sum_by(groups, values.detach(), count), torch.finfo(values.dtype).min)
    peaks = lowest.scatter_reduce(0, groups, values.detach(), "amax")
    return peaks + _sum_by(groups, (values - peaks[groups]).exp(), len(peaks)).log()
