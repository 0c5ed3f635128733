"""A linear-chain CRF over BIO tags: 0 is O, 1 + 2k is B of label k, and 2 + 2k is I of label k.

In shapes, S counts sentences and W words. `decoding.viterbi` decodes it.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

_FORBIDDEN = -1e30  # finite, so that 0 times it is 0
_BOUND = 35.0  # of a transition's score, so that the product of two weights stays within fp32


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
        scores, transitions = self.scores(emissions, mask)
        tags = tags.long().where(mask, 0)
        steps = transitions.flatten().gather(0, (tags[:, :-1] * len(transitions) + tags[:, 1:]).flatten())
        path = steps.view_as(tags[:, 1:]).where(mask[:, 1:], 0).sum(1)
        # With scores measured from those of `tags`, no two large sums have to cancel.
        return path - _LogPartition.apply(scores - scores.gather(2, tags[..., None]), transitions, mask)

    @torch.no_grad()
    def marginals(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """[S, W, tags]: the probability of each tag at each word, and 0 in the padding."""
        return _Posterior(_Lattice(*self.scores(emissions, mask), mask)).marginals.transpose(0, 1).contiguous()

    def scores(self, emissions: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The emissions with the start and end scores added, and the transitions, both constrained."""
        penalties = _penalties(len(self.start), emissions.device)
        scores = torch.addcmul(emissions.float().where(mask[..., None], 0), _last(mask)[..., None], self.end.float())
        scores[:, 0] += self.start.float() + penalties[0]  # a sentence may start with whatever may follow O
        return scores, self.transitions.float().clamp(-_BOUND, _BOUND) + penalties


def _penalties(tags: int, device: torch.device) -> Tensor:
    """[from, to]: 0 for the transitions that BIO allows."""
    tag = torch.arange(tags, device=device)
    label = (tag + 1) // 2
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
