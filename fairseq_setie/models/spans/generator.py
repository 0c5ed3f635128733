"""The generator: the probability of each candidate being chosen next, given the set of those chosen so far."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...compute.kernels import GELU, Dropout
from ...targets.spans import NO_LINK
from .constraints import CONTACTS, Constraints
from .graphs import KEY_WIDTH
from .proposal import Candidates

EXCLUDED = -1e4
"""The logit of a candidate that cannot be chosen. It is finite, since it is multiplied by zeros."""
_EFFECT_SCALE = 10
"""Adam moves a weight by about its learning rate in an update, which is too slow for one that is a logit."""
_CERTAIN = 4.0
"""A candidate with higher log-odds is near certain."""
_SEARCHED = 8
"""This many of the near-certain candidates, the least certain, go through the search. The others are taken at once."""


class Tables(NamedTuple):
    """What all steps read of a batch's candidates."""

    log_odds: Tensor
    """[S, C]"""
    values: Tensor
    """[S, C, H] What a candidate adds to the state once it is chosen."""
    keys: Tensor
    """[S, C, key width]"""
    effects: Tensor
    """[S, C, C] What choosing one candidate adds to the logit of another."""

    def certain(self) -> Tensor:
        """[S, C] The candidates that are taken at once: they stay near certain whichever likely one is chosen first."""
        others = (self.log_odds > 0)[:, :, None] & ~_diagonal(self.log_odds)
        is_certain = self.log_odds + (self.effects * others).amin(1) > _CERTAIN
        return is_certain & (is_certain.cumsum(1) <= is_certain.sum(1, keepdim=True) - _SEARCHED)  # they are best first


class Generator(nn.Module):
    """Untrained, it chooses by the candidates' log-odds alone, and gives each the marginal that those stand for."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.value = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width))
        self.key = nn.Linear(width, KEY_WIDTH)
        self.state = nn.Sequential(nn.Linear(width, width), GELU(), Dropout(dropout))
        self.query = nn.Linear(width, KEY_WIDTH + 1)
        for weight in self.query.parameters():
            nn.init.zeros_(weight)
        # For two candidates: which of them are links, the contacts of their ends, and whether their labels agree.
        self.aligned = nn.Parameter(torch.zeros(4, len(CONTACTS), len(CONTACTS), 2))
        self.crossed = nn.Parameter(torch.zeros(4, len(CONTACTS), len(CONTACTS)))

    def tables(self, candidates: Candidates, constraints: Constraints) -> Tables:
        rows, vectors = candidates.rows, candidates.vectors
        (heads, head_tail, tail_head, tails), excluded = constraints.between(rows)
        is_link = rows[..., 6] != NO_LINK
        labels = torch.where(is_link, rows[..., 6], -1 - rows[..., 2])
        kinds, size = 2 * is_link[:, :, None] + is_link[:, None], len(CONTACTS)
        aligned = ((kinds * size + heads) * size + tails) * 2 + (labels[:, :, None] == labels[:, None])
        crossed = (kinds * size + head_tail) * size + tail_head
        effects = _EFFECT_SCALE * (_entries(self.aligned, aligned) + _entries(self.crossed, crossed))
        excluded |= _diagonal(rows)
        log_odds = candidates.log_odds.masked_fill(~candidates.mask, EXCLUDED)
        return Tables(log_odds, self.value(vectors), self.key(vectors), effects.masked_fill(excluded, EXCLUDED))

    def forward(self, tables: Tables, chosen: Tensor) -> Tensor:
        """[S, sets, C + 1] The log-probability of each candidate and of the end, after each set in `chosen`.

        `chosen` is [S, sets, C], with 1 for the members of a set. The order in which they were chosen has no effect.
        """
        summary = chosen @ tables.values / chosen.sum(2, keepdim=True).clamp(min=1).sqrt()
        query, end = self.query(self.state(summary)).split([KEY_WIDTH, 1], 2)
        logits = tables.log_odds[:, None] + query @ tables.keys.mT / KEY_WIDTH**0.5 + chosen @ tables.effects
        return F.log_softmax(torch.cat([logits, end], 2), 2)


def _diagonal(like: Tensor) -> Tensor:
    """[C, C] A mask, for `like` [S, C, …]."""
    numbers = torch.arange(like.size(1), device=like.device)
    return numbers[:, None] == numbers


def _entries(table: Tensor, cells: Tensor) -> Tensor:
    """The entries of the flattened `table`. Unlike indexing, this sums its gradients in a repeatable order."""
    return table.flatten().index_select(0, cells.flatten()).view_as(cells)
