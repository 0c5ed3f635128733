"""The two scorers: of each tag for a span, and of each link for a pair of tagged spans."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...compute.kernels import Dropout
from .pooling import range_max

_WIDTHS = 24
_DISTANCES = 24
"""The number of embeddings for a span's width in words, and for a distance in subwords in each direction."""
_EXACT = 12


def bucket(sizes: Tensor, buckets: int) -> Tensor:
    """Sizes up to `_EXACT` have a bucket each, and larger ones share one with those within about a third of them."""
    far = _EXACT + ((sizes.clamp(min=_EXACT) / _EXACT).log() * 3.5).long()
    return torch.minimum(sizes, far).clamp(max=buckets - 1)


def table(rows: int, width: int) -> nn.Parameter:
    return nn.Parameter(torch.randn(rows, width) / 10)


class Classifier(nn.Module):
    """A logit for each class. All classes share a part of it, so that a rare one learns from the others."""

    def __init__(self, width: int, classes: int, prior: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(classes, width) * (3 * width) ** -0.5)
        self.bias = nn.Parameter(torch.full([classes], prior))
        self.shared = nn.Parameter(torch.zeros(width))
        self.embedding = table(classes, width)
        """What stands for a class in the layers above."""

    def forward(self, vectors: Tensor) -> Tensor:
        return F.linear(vectors, self.weight + self.shared, self.bias)


class SpanScorer(nn.Module):
    def __init__(self, encoder_width: int, width: int, tags: int) -> None:
        super().__init__()
        self.project = nn.Linear(encoder_width, 3 * width)
        self.widths = table(_WIDTHS, width)
        self.classes = Classifier(width, tags, prior=-math.log(25 * max(2, tags)))

    def forward(
        self, states: Tensor, firsts: Tensor, lasts: Tensor, words: Tensor, longest: int
    ) -> tuple[Tensor, Tensor]:
        """The vector [N, H] and the log-odds [N, tags] of the spans from `firsts` to `lasts`, which index `states`.

        No source has more than `longest` subwords.
        """
        starts, ends, insides = self.project(states).chunk(3, 1)
        edges = starts.index_select(0, firsts) + ends.index_select(0, lasts)
        widths = F.embedding(bucket(words, _WIDTHS), self.widths)
        vectors = F.gelu(edges + range_max(insides, firsts, lasts, longest) + widths)
        return vectors, self.classes(vectors)


class PairScorer(nn.Module):
    def __init__(self, encoder_width: int, width: int, links: int, dropout: float) -> None:
        super().__init__()
        self.ends = nn.Linear(2 * encoder_width + width, 2 * width)
        self.context = nn.Linear(encoder_width, width)
        self.distances = table(2 * _DISTANCES, width)
        self.mix, self.dropout = nn.Linear(4 * width, width), Dropout(dropout)
        self.classes = Classifier(width, links, prior=0.0)

    def forward(
        self, states: Tensor, spans: Tensor, tags: Tensor, pairs: Tensor, longest: int
    ) -> tuple[Tensor, Tensor]:
        """The vector [P, H] and the logits [P, links] of each of the `pairs` [P, 2], which index the tagged spans.

        Those are `spans` [rows, 3], as two indices into `states` and a number of words, and the embeddings of their
        `tags` [rows, H]. No source has more than `longest` subwords.
        """
        edges = states.index_select(0, spans[:, :2].flatten()).view(len(spans), -1)
        as_head, as_tail = self.ends(torch.cat([edges, tags], 1)).chunk(2, 1)
        heads, tails = as_head.index_select(0, pairs[:, 0]), as_tail.index_select(0, pairs[:, 1])
        firsts, lasts, words = spans[pairs].unbind(2)
        context = range_max(self.context(states), firsts.amin(1), lasts.amax(1), longest)
        offsets = firsts[:, 1] - firsts[:, 0]
        distances = (_DISTANCES + offsets.sign() * bucket(offsets.abs(), _DISTANCES)) * (words > 0).all(1)
        context = context + F.embedding(distances, self.distances)
        vectors = self.dropout(F.gelu(self.mix(torch.cat([heads, tails, heads * tails, context], 1))))
        return vectors, self.classes(vectors)
