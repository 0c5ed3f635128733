"""Beam search under a grammar. A finished source or a hopeless beam leaves the batch at once."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import torch

from ..modeling.batches import START, padded
from ..modeling.interface import SetModel, Stepper
from ..sampling import Ids
from ..targets.grammar import Match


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
    model: SetModel, requests: Sequence[Request], eos: int, width: int, margin: float, sample: bool = False
) -> list[list[Hypothesis]]:
    """The hypotheses of each request, best first.

    A beam is dropped when it is `margin` nats behind the best beam or hypothesis. Probabilities are
    normalised over the ids that the grammar allows. With `sample` and a `width` of 1, draw instead of choosing.
    """
    stepper = model.stepper([request.source for request in requests])
    finished: list[list[Hypothesis]] = [[] for _ in requests]
    beams = [_Beam(index, index, (), 0.0, request.grammar) for index, request in enumerate(requests)]
    while beams:
        continuations, survivors = _continuations(stepper, beams, width, sample), []
        for owner, rows in groupby(range(len(beams)), key=lambda row: beams[row].owner):
            candidates = ((beams[row].log_prob + gain, row, id) for row in rows for gain, id in continuations[row])
            best = heapq.nlargest(width, candidates)
            lead = max((each.log_prob for each in finished[owner]), default=-math.inf)
            for log_prob, row, id in best:
                if log_prob < max(lead, best[0][0]) - margin:
                    break
                ids, grammar = (*beams[row].ids, id), beams[row].grammar
                if id == eos or len(ids) >= requests[owner].limit:
                    finished[owner].append(Hypothesis(ids, log_prob))
                else:
                    survivors.append(_Beam(owner, row, ids, log_prob, grammar and grammar.advance(id)))
        beams = survivors
    return [sorted(hypotheses, key=lambda each: -each.log_prob) for hypotheses in finished]


def _continuations(stepper: Stepper, beams: list[_Beam], width: int, sample: bool) -> list[list[tuple[float, int]]]:
    """The `width` likeliest next ids of each beam, each after its log-probability."""
    options = [beam.grammar.options() for beam in beams if beam.grammar]
    among = padded(options, -1) if options else None
    owners, parents = [beam.owner for beam in beams], [beam.parent for beam in beams]
    last = [beam.ids[-1] if beam.ids else START for beam in beams]
    logits = stepper.step(owners, parents, last, None if among is None else among.clamp(min=0)).float()
    if among is not None:
        logits = logits.cpu().masked_fill(among < 0, -math.inf)
    log_probs = logits.log_softmax(1)
    chosen = log_probs.exp().multinomial(1) if sample else log_probs.topk(min(width, logits.size(1))).indices
    ids = chosen if among is None else among.gather(1, chosen)
    return [
        [(gain, id) for gain, id in zip(*row, strict=True) if id >= 0]
        for row in zip(log_probs.gather(1, chosen).tolist(), ids.tolist(), strict=True)
    ]
