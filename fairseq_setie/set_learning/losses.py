"""The losses of "Set Learning for Generative Information Extraction" (Li et al., EMNLP 2023).

`setrnn_loss` and `uniform_loss` take the same arguments as `set_loss`, and also return one loss for each source.
"""

import torch
from torch import Tensor


def set_loss(log_probs: Tensor, lengths: Tensor, sample_ids: Tensor, num_sources: int | None = None) -> Tensor:
    """The set loss of Li et al. (2023), equation 4: -log Σ p(ordering)^(1/L), summed over each source's orderings.

    A set of objects can be written in many orders. This loss is low if the model gives a high probability to any of
    them, where the usual cross-entropy insists on one. With one ordering, it is the mean cross-entropy per token.

    Score each ordering with your model by teacher forcing. The three tensors have one entry for each ordering of the
    whole batch, in any order, and sources may have different numbers of orderings.

    Args:
        log_probs: [orderings] The sum of the log-probabilities of each ordering's tokens.
        lengths: [orderings] L, the number of those tokens, with end-of-sequence.
        sample_ids: [orderings] The index of each ordering's source in the batch, as integers from 0.
        num_sources: The number of sources. The default is the highest index plus 1, which makes a GPU synchronise.

    Returns:
        [sources] The loss of each source, in fp32 or wider, not yet averaged. It can be negative, since the terms of
        the sum are not normalised. It is infinite for a source without orderings.

    Raises:
        RuntimeError: From torch, if the sizes of the tensors do not fit together.
        IndexError: From torch on the CPU, if an index in `sample_ids` is out of range.

    Example:
        >>> import torch
        >>> from fairseq_setie import set_loss
        >>> log_probs = torch.tensor([1 / 16, 1 / 8, 1 / 9]).log()  # two orderings of source 0, and one of source 1
        >>> lengths, sample_ids = torch.tensor([2, 3, 2]), torch.tensor([0, 0, 1])
        >>> set_loss(log_probs, lengths, sample_ids)  # -log(1/4 + 1/2) and -log(1/3)
        tensor([0.2877, 1.0986])
    """
    return -_logsumexp_by(sample_ids, _widened(log_probs) / lengths, num_sources)


def setrnn_loss(log_probs: Tensor, lengths: Tensor, sample_ids: Tensor, num_sources: int | None = None) -> Tensor:
    """Equation 5: -log Σ p(ordering), which is `set_loss` without the normalisation by length."""
    return -_logsumexp_by(sample_ids, _widened(log_probs), num_sources)


def uniform_loss(log_probs: Tensor, lengths: Tensor, sample_ids: Tensor, num_sources: int | None = None) -> Tensor:
    """Equation 6: -Σ log p(ordering) / L, which asks the model to make every ordering likely."""
    return -_sum_by(sample_ids, _widened(log_probs) / lengths, num_sources)


LOSSES = {
    "set": set_loss,
    "seq2seq": set_loss,  # equation 1, since this loss is given only the reference ordering
    "setrnn": setrnn_loss,
    "uniform": uniform_loss,
}


def seq2set_loss(token_log_probs: Tensor, advantages: Tensor) -> Tensor:
    """Section 3.5: self-critical policy gradient, for one sampled sequence of each source.

    Both arguments are [sources, steps], and 0 beyond a sequence's end. `rewards.advantages` gives the second.
    """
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
