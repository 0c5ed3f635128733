"""Keeping the best-scored spans, pairs and candidates of each source, in numbers that grow with its length."""

from typing import NamedTuple, cast

import torch
from torch import Tensor

_LIKELY = -3.0
"""Whatever has higher log-odds is kept beyond the usual number, so that a dense text loses nothing."""
_MOST = 4
"""The most that is kept, as a multiple of the usual number."""


class Kept(NamedTuple):
    cells: Tensor
    """[S, K] Indices into each source's scores, best first. Padding repeats the first."""
    mask: Tensor
    """[S, K] False for padding."""

    def of(self, values: Tensor) -> Tensor:
        """[S, K, …] The kept ones of `values` [S, cells, …]."""
        return values[torch.arange(values.size(0), device=values.device)[:, None], self.cells]

    def slots(self, owners: Tensor, cells: Tensor) -> Tensor:
        """Where each of `cells`, which must have been kept, now stands among those of its source in `owners`."""
        return (self.cells[owners] == cells[..., None]).byte().argmax(-1)


def prune(log_odds: Tensor, possible: Tensor, forced: Tensor, usual: Tensor) -> Kept:
    """Keep the `usual` [S] best of each source's `log_odds` [S, cells], and any other that is likely.

    `possible` and `forced` are masks. Whatever is forced is kept, and nothing else that is not possible.
    """
    scores = log_odds.detach().masked_fill(~possible, -torch.inf).masked_fill_(forced, torch.inf)
    counts = (scores > _LIKELY).sum(1).clamp(usual, _MOST * usual).maximum(forced.sum(1))
    counts = counts.minimum((possible | forced).sum(1))
    most = cast(int, counts.max().clamp(min=1).item())  # `int` would fix its value in an exported graph
    assert most >= 1
    cells = scores.topk(most, 1).indices
    mask = torch.arange(cells.size(1), device=cells.device) < counts[:, None]
    return Kept(torch.where(mask, cells, cells[:, :1]), mask)
