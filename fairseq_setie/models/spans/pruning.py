"""Keeping the best-scored spans, pairs and candidates of each source, in numbers that grow with its length."""

from typing import Any, NamedTuple, cast

import torch
from torch import Tensor

from ...compute.packing import Packing
from .batches import Texts

_LIKELY = -3.0
"""Whatever has higher log-odds is kept beyond the usual number, so that a dense text loses nothing."""
_MOST = 4
"""The most that extraction keeps, as a multiple of the usual number."""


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


class Pruner(NamedTuple):
    """Keeps the usual number of each source's scores, and more if they are likely.

    In training it keeps at most the usual number beside the gold, so that the host can bound the count.
    """

    texts: Texts
    most_gold: int | None
    """In training, no source has more gold candidates than this."""

    @property
    def is_fixed(self) -> bool:
        """Whether the shapes follow from that bound. A GPU would otherwise have to stop and report each count."""
        return self.most_gold is not None and not self.texts.words.is_cpu

    def __call__(self, log_odds: Tensor, possible: Tensor, forced: Tensor, times: int = 1, implicit: int = 0) -> Kept:
        """Prune `log_odds` [S, cells] to `times` the usual number.

        `possible` and `forced` are masks. Whatever is forced is kept, and nothing else that is not possible. A source
        may force two cells for each gold candidate, and `implicit` others.
        """
        scores = log_odds.detach().masked_fill(~possible, -torch.inf).masked_fill_(forced, torch.inf)
        usual, least = times * _usual(self.texts.words), forced.sum(1)
        most = _MOST * usual if self.most_gold is None else usual + least
        counts = (scores > _LIKELY).sum(1).clamp(usual, most).maximum(least).minimum((possible | forced).sum(1))
        if self.is_fixed:
            width = min(times * _usual(self.texts.longest) + 2 * cast(int, self.most_gold) + implicit, scores.size(1))
        else:
            width = cast(int, counts.max().clamp(min=1).item())  # `int` would fix its value in an exported graph
        assert width >= 1
        cells = scores.topk(width, 1).indices
        mask = torch.arange(cells.size(1), device=cells.device) < counts[:, None]
        return Kept(torch.where(mask, cells, cells[:, :1]), mask)

    def packing(self, kept: Kept) -> Packing:
        """The cells of `kept` that are worth scoring: with fixed shapes, the padding too."""
        mask = kept.mask
        cells = torch.arange(mask.numel(), device=mask.device) if self.is_fixed else mask.flatten().nonzero()[:, 0]
        return Packing.on(cells, mask)


def _usual(words: Any) -> Any:
    """How many tagged spans, and how many candidates, are kept at least for that many `words`."""
    return 12 + words // 2
