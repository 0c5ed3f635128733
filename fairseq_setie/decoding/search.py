"""Beam search under a grammar. A finished source or a hopeless beam leaves the batch at once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from ..compute.packing import moved, padded
from ..targets.grammar import Match
from ..targets.units import Ids

START = -1
"""The id that the first step reads, and so the root of a prefix tree."""


class Stepper(Protocol):
    def step(
        self, owners: Sequence[int], parents: Sequence[int], ids: Sequence[int], allowed_ids: Tensor | None
    ) -> Tensor:
        """The next-token logits of each row: for all ids, or only for those in `allowed_ids` [rows, most allowed].

        Row r belongs to source `owners[r]` (in ascending order), and adds `ids[r]` to row `parents[r]` of the step
        before. The first step has a row for each source, with its own index as parent and START as id.
        """


class Searchable(Protocol):
    def stepper(self, sources: Sequence[Sequence[int]]) -> Stepper:
        """Encode `sources`, ready for the first step."""


class Hypothesis(NamedTuple):
    ids: Ids
    log_prob: float


@dataclass(frozen=True)
class Request:
    source: Sequence[int]
    grammar: Match | None
    limit: int
    """At this length a hypothesis ends, even without end-of-sequence."""


class _Beam(NamedTuple):
    owner: int
    parent: int
    ids: Ids
    log_prob: float
    grammar: Match | None


@torch.inference_mode()
def search(
    model: Searchable, requests: Sequence[Request], eos: int, width: int, margin: float, sample: bool = False
) -> list[list[Hypothesis]]:
    """The hypotheses of each request, best first.

    A beam is dropped when it is `margin` nats behind the best beam or hypothesis. Probabilities are
    normalised over the ids that the grammar allows. With `sample` and a `width` of 1, draw instead of choosing.
    """
    stepper = model.stepper([request.source for request in requests])
    finished: list[list[Hypothesis]] = [[] for _ in requests]
    beams = [_Beam(index, index, (), 0.0, request.grammar) for index, request in enumerate(requests)]
    leads = np.full(len(requests), -math.inf)
    while beams:
        owners, parents, prefixes, log_probs, grammars = zip(*beams, strict=True)
        allowed_ids = None if grammars[0] is None else padded([grammar.allowed_ids() for grammar in grammars], -1)
        last = [prefix[-1] if prefix else START for prefix in prefixes]
        logits = stepper.step(owners, parents, last, None if allowed_ids is None else allowed_ids.clamp(min=0))
        gains, ids = _continuations(logits, allowed_ids, width, sample)
        beams = []
        for row, id, log_prob in _best(
            np.array(owners), np.array(log_probs)[:, None] + gains, ids, leads, width, margin
        ):
            owner, longer, grammar = owners[row], (*prefixes[row], id), grammars[row]
            if id == eos or len(longer) >= requests[owner].limit:
                finished[owner].append(Hypothesis(longer, log_prob))
                leads[owner] = max(leads[owner], log_prob)
            else:
                beams.append(_Beam(owner, row, longer, log_prob, grammar and grammar.advance(id)))
    return [sorted(hypotheses, key=lambda each: -each.log_prob) for hypotheses in finished]


def _continuations(
    logits: Tensor, allowed_ids: Tensor | None, width: int, sample: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The log-probabilities of the likeliest next ids, best first, and those ids. Both are [rows, up to width].

    This is the only point in a step that waits for the device.
    """
    if allowed_ids is not None:
        allowed_ids = moved(allowed_ids, logits.device)
        logits = logits.masked_fill(allowed_ids < 0, -math.inf)
    log_probs = logits.float().log_softmax(1)
    chosen = log_probs.exp().multinomial(1) if sample else log_probs.topk(min(width, logits.size(1))).indices
    ids = chosen if allowed_ids is None else allowed_ids.gather(1, chosen)
    gains, numbers = torch.stack([log_probs.gather(1, chosen), ids.float()]).cpu().numpy()
    return gains, numbers.astype(np.int64)


def _best(
    owners: np.ndarray, log_probs: np.ndarray, ids: np.ndarray, leads: np.ndarray, width: int, margin: float
) -> Iterator[tuple[int, int, float]]:
    """The row, id and log-probability of the `width` best continuations of each source that are within `margin`."""
    bests = leads.copy()
    np.maximum.at(bests, owners, log_probs[:, 0])
    rows, columns = ((ids >= 0) & ~(log_probs < bests[owners, None] - margin)).nonzero()
    owners, log_probs, ids = owners[rows], log_probs[rows, columns], ids[rows, columns]
    order = np.lexsort((-ids, -rows, -log_probs, owners))
    kept = order[np.arange(len(order)) - owners.searchsorted(owners) < width]
    return zip(rows[kept].tolist(), ids[kept].tolist(), log_probs[kept].tolist(), strict=True)
