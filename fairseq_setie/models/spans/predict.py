"""From sources to their candidates, and to the likely sets of those."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...compute.packing import Packing, moved
from ...decoding.attributes import with_attributes
from ...decoding.marginals import Sets
from ...decoding.options import Decoding
from ...decoding.set_search import Found, search_sets
from ...records import Object
from ...targets.spans import Candidate, Spans
from ...text.sources import Source
from ..batching import in_batches
from .attributes import distributions
from .batches import Gold, Texts
from .generator import Tables
from .model import SpanModel

_CPU_BATCH = 64, 2048
"""The most sources and tokens in a batch on a CPU."""
_CERTAIN = 4.0
"""A candidate with higher log-odds is near certain."""
_SEARCHED = 8
"""This many of the near-certain candidates, the least certain, go through the search. The others are taken at once."""


class Searched(NamedTuple):
    """The outcome for one source."""

    target: Spans
    source: Source
    rows: np.ndarray
    """[candidates, 7] As in `Candidates.rows`."""
    found: list[Found]
    decoding: Decoding
    attributes: np.ndarray | None
    """[C, 3, V] As in `Proposal.attributes`, with any padding."""

    def sets(self) -> Sets:
        """The objects of the likely sets. Those that differ only in what a link implies are one set."""
        candidates = {
            at: Candidate.of(self.rows[at].tolist()) for at in {*chain(*(each.members for each in self.found))}
        }
        mass: dict[frozenset[Candidate], float] = defaultdict(float)
        for members, log_prob in self.found:
            mass[self.target.completed(candidates[at] for at in members)] += math.exp(log_prob)
        best_first = sorted(mass, key=lambda each: -mass[each])
        sets = [(self.source.owned(self.target.parse(each, self.source)), math.log(mass[each])) for each in best_first]
        if self.attributes is None:
            return sets
        return with_attributes(sets, distributions(self.target, self.source, self.rows, self.attributes), self.decoding)

    def candidates(self) -> list[Object]:
        """The objects of all candidates together, without attributes."""
        return self.source.owned(self.target.parse(map(Candidate.of, self.rows.tolist()), self.source))


def searched(model: SpanModel, target: Spans, sources: Sequence[Source], decoding: Decoding) -> list[Searched]:
    """The outcome for each of `sources`."""
    return in_batches(model, partial(_search_batch, model, target, decoding), sources, _CPU_BATCH)


@torch.inference_mode()
def _search_batch(model: SpanModel, target: Spans, decoding: Decoding, sources: list[Source]) -> list[Searched]:
    texts = Texts.of(sources, target.width)
    proposal, tables = model.propose(texts.to(model.device), Gold.of([], texts).to(model.device))

    def step(owners: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        packing = Packing.of(np.bincount(owners, minlength=len(sources)).tolist()).to(model.device)
        sets = packing.pad(moved(torch.from_numpy(chosen), model.device).to(tables.log_odds.dtype))
        return packing.pack(model.generator(tables, sets)).cpu().numpy()

    found = search_sets(step, _certain(tables).cpu().numpy(), decoding.beam, decoding.margin)
    rows, mask = proposal.candidates.rows.cpu().numpy(), proposal.candidates.mask.cpu().numpy()
    attributes = [None] * len(sources) if proposal.attributes is None else proposal.attributes.cpu().numpy()
    return [
        Searched(target, source, rows[at][mask[at]], found[at], decoding, attributes[at])
        for at, source in enumerate(sources)
    ]


def _certain(tables: Tables) -> Tensor:
    """[S, C] The candidates that are taken at once: they stay near certain whichever likely one is chosen first."""
    others = (tables.log_odds > 0)[:, :, None] & ~torch.eye(tables.effects.size(1), device=tables.effects.device).bool()
    is_certain = tables.log_odds + (tables.effects * others).amin(1) > _CERTAIN
    return is_certain & (is_certain.cumsum(1) <= is_certain.sum(1, keepdim=True) - _SEARCHED)  # they are best first
