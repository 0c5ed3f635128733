"""A linear-chain CRF over BIO tags: 0 is O, 1 + 2k is B of label k, and 2 + 2k is I of label k.

In shapes, S counts sentences and W words.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

_FORBIDDEN = -1e30  # finite, so that 0 times it is 0
_BOUND = 35.0  # of a transition's score, so that the product of two weights stays within fp32

Entity = tuple[int, int, int, float]
"""Its first word, its last word, the index of its label, and its probability."""


class CRF(nn.Module):
    """I of a label may follow only B or I of that label. All arithmetic is fp32, even under autocast.

    `emissions` is [S, W, tags]. `mask` is [S, W], and true for a sentence's words, which come first; there is
    at least one. What stands in the padding is ignored. A transition's score counts up to ±35.
    """

    def __init__(self, labels: int) -> None:
        super().__init__()
        tags = 1 + 2 * labels
        self.start = nn.Parameter(torch.zeros(tags))
        self.end = nn.Parameter(torch.zeros(tags))
        self.transitions = nn.Parameter(torch.zeros(tags, tags))  # [from, to]

    def log_likelihood(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """[S], for `tags` of [S, W]. Tags that break the constraints get -1e30 or less."""
        scores, transitions = self._scores(emissions, mask)
        tags = tags.long().where(mask, 0)
        steps = transitions.flatten().gather(0, (tags[:, :-1] * len(transitions) + tags[:, 1:]).flatten())
        path = steps.view_as(tags[:, 1:]).where(mask[:, 1:], 0).sum(1)
        # With scores measured from those of `tags`, no two large sums have to cancel.
        return path - _LogPartition.apply(scores - scores.gather(2, tags[..., None]), transitions, mask)

    @torch.no_grad()
    def marginals(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """[S, W, tags]: the probability of each tag at each word, and 0 in the padding."""
        return _Posterior(_Lattice(*self._scores(emissions, mask), mask)).marginals.transpose(0, 1).contiguous()

    @torch.no_grad()
    def viterbi(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """[S, W]: the likeliest tags, and O in the padding."""
        return _best_path(*self._scores(emissions, mask), mask)

    @torch.no_grad()
    def entities(self, emissions: Tensor, mask: Tensor) -> list[list[Entity]]:
        """The entities in each sentence's likeliest tags, with the probability of exactly that span and label."""
        scores, transitions = self._scores(emissions, mask)
        path = _best_path(scores, transitions, mask)
        ending, preceding = _Posterior(_Lattice(scores, transitions, mask)).along(path)
        return list(map(_entities, path.tolist(), ending.tolist(), preceding.tolist()))

    def _scores(self, emissions: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The emissions with the start and end scores added, and the transitions, both constrained."""
        penalties = _penalties(len(self.start), emissions.device)
        scores = torch.addcmul(emissions.float().where(mask[..., None], 0), _last(mask)[..., None], self.end.float())
        scores[:, 0] += self.start.float() + penalties[0]  # a sentence may start with whatever may follow O
        return scores, self.transitions.float().clamp(-_BOUND, _BOUND) + penalties


@cache
def _penalties(tags: int, device: torch.device) -> Tensor:
    """[from, to]: 0 for the transitions that BIO allows."""
    with torch.inference_mode(False):
        tag = torch.arange(tags, device=device)
        label = (tag - 1) // 2
        return ((tag > 0) & (tag % 2 == 0) & (label[:, None] != label)).float() * _FORBIDDEN


def _last(mask: Tensor) -> Tensor:
    """[S, W]: 1 at each sentence's last word."""
    return (mask ^ F.pad(mask[:, 1:], (0, 1))).float()


def _by_label(values: Tensor) -> Tensor:
    """A view of [..., tags] as [..., labels, 2], which holds B and I."""
    return values[..., 1:].unflatten(-1, (values.size(-1) // 2, 2))


def _into_inside(transitions: Tensor) -> Tensor:
    """A view of [from, to] as [labels, 2], which holds B to I and I to I."""
    return _by_label(transitions.T[2::2]).diagonal().T


class _Lattice:
    """The forward algorithm. Its tensors have the words first.

    O and B can follow any tag, the likeliest included, so their sums are safe as one matrix product of
    probabilities. I can follow only two, which may be too unlikely for that, so its sums stay logarithms.
    """

    def __init__(self, scores: Tensor, transitions: Tensor, mask: Tensor) -> None:
        self.mask, self.weights, self.inside = mask, transitions.exp(), _into_inside(transitions)
        self.weights[:, 2::2] = 1  # any positive number: these sums are replaced
        from_begin, from_inside = self.inside.unbind(1)
        scores = scores.transpose(0, 1)
        inflows, states = [torch.zeros_like(scores[0])], [scores[0].log_softmax(1)]
        with torch.autocast(scores.device.type, enabled=False):
            for score in scores[1:].unbind():
                state = states[-1]
                inflow = torch.mm(state.exp(), self.weights).log_()
                torch.logaddexp(state[:, 1::2] + from_begin, state[:, 2::2] + from_inside, out=inflow[:, 2::2])
                inflows.append(inflow)
                states.append((inflow + score).log_softmax(1))
        self.states = torch.stack(states)  # [W, S, tags]: log P(tag | the words so far)
        self.inflows = torch.stack(inflows)  # [W, S, tags]: the log of the weight that arrives at a tag
        self.log_partition = (self.inflows + scores).logsumexp(2).where(mask.T, 0).sum(0)  # [S]


class _Posterior:
    """The backward algorithm: from the last word on, a tag shares its probability among the tags before it."""

    def __init__(self, lattice: _Lattice) -> None:
        self.weights, self.states = lattice.weights, lattice.states.exp()
        self.scales = lattice.inflows.neg().exp_()  # [W, S, tags]: 1 / inflow, for O and B only
        self.scales[..., 2::2] = 0
        # [W, S, labels, 2]: P(B | I at the next word), and P(I | I at the next word)
        odds = (_by_label(lattice.states) + lattice.inside).diff()
        self.shares = torch.cat([-odds, odds], 3).sigmoid_()
        self.marginals = _last(lattice.mask).T[..., None] * self.states  # [W, S, tags]

        states, scales, shares = self.states.unbind(), self.scales.unbind(), self.shares.unbind()
        marginals, backwards = self.marginals.unbind(), self.weights.T
        pairs, insides = _by_label(self.marginals).unbind(), self.marginals[..., 2::2, None].unbind()
        with torch.autocast(self.states.device.type, enabled=False):
            for word in reversed(range(len(states) - 1)):
                marginals[word].addcmul_(states[word], torch.mm(marginals[word + 1] * scales[word + 1], backwards))
                pairs[word].addcmul_(shares[word], insides[word + 1])

    def transition_counts(self, factors: Tensor) -> Tensor:
        """[from, to]: how often each transition is expected, with the sentences weighted by `factors` [S]."""
        arriving = self.marginals[1:] * factors[:, None]
        with torch.autocast(factors.device.type, enabled=False):
            counts = self.weights * (self.states[:-1].flatten(0, 1).T @ (arriving * self.scales[1:]).flatten(0, 1))
        _into_inside(counts).copy_((self.shares[:-1] * arriving[..., 2::2, None]).sum((0, 1)))
        return counts

    def along(self, path: Tensor) -> tuple[Tensor, Tensor]:
        """Two of [S, W], for the tags of `path`: P(tag, and no I after it), and P(tag | I at the next word)."""
        tags = path.T[..., None]
        preceding = F.pad(self.shares.flatten(2), (1, 0)).gather(2, tags)
        ending = self.marginals.gather(2, tags)
        ending[:-1] -= preceding[:-1] * self.marginals[1:].gather(2, tags[:-1] + tags[:-1] % 2)
        return ending[..., 0].T.clamp(0, 1), preceding[..., 0].T


class _LogPartition(torch.autograd.Function):
    """[S]: the log of the summed weight of all paths. Its gradient is the marginals."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, transitions: Tensor, mask: Tensor) -> Tensor:
        ctx.lattice = _Lattice(scores, transitions, mask)
        return ctx.lattice.log_partition.clone()  # or the result would refer to itself, through `ctx`

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        posterior = _Posterior(ctx.lattice)
        return (posterior.marginals * gradient[:, None]).transpose(0, 1), posterior.transition_counts(gradient), None


def _best_path(scores: Tensor, transitions: Tensor, mask: Tensor) -> Tensor:
    """[S, W]. Maxima are far cheaper without their indices, so those are found on the way back, for one tag each."""
    scores = scores - scores.amax(2, keepdim=True)  # keeps the sums small, and so precise
    if len(scores) == 1 and scores.is_cpu:
        return _best_path_alone(scores, transitions, mask)
    best = scores.transpose(0, 1).contiguous()
    rows, columns = best.unbind(), best[..., None].unbind()
    for row, before in zip(rows[1:], columns, strict=False):
        row.add_((before + transitions).amax(1))
    into, goes_on = transitions.T.contiguous(), mask.T[1:, :, None].float().unbind()
    path = [rows[-1].argmax(1)]
    for row, factor in zip(rows[-2::-1], goes_on[::-1], strict=True):
        path.append(torch.addcmul(row, into.index_select(0, path[-1]), factor).argmax(1))
    return torch.stack(path[::-1], 1) * mask


def _best_path_alone(scores: Tensor, transitions: Tensor, mask: Tensor) -> Tensor:
    """[1, W]. For one sentence the time goes on calls, and numpy's are cheaper."""
    rows, into = scores.numpy()[0, mask.numpy()[0]], transitions.numpy().T.copy()
    offsets, best, choices = np.arange(0, into.size, len(into)), rows[0], []
    for row in rows[1:]:
        candidates = into + best
        choices.append(candidates.argmax(1))
        best = row + candidates.take(offsets + choices[-1])
    path = np.zeros(mask.shape, np.int64)
    path[0, len(choices)] = tag = best.argmax()
    for word in reversed(range(len(choices))):
        path[0, word] = tag = choices[word][tag]
    return torch.from_numpy(path)


def _entities(tags: list[int], ending: list[float], preceding: list[float]) -> list[Entity]:
    """An entity's probability is that it ends at its last word, times that of each tag given the I after it."""
    entities = []
    for first, tag in enumerate(tags):
        if tag % 2:
            last, probability = first, 1.0
            while last + 1 < len(tags) and tags[last + 1] == tag + 1:
                probability *= preceding[last]
                last += 1
            entities.append((first, last, tag // 2, probability * ending[last]))
    return entities
