"""The scorers: of each tag for a span, of each link for a pair of tagged spans, and of the values of attributes."""

import math
from collections import Counter

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...compute.kernels import Dropout, gelu
from ...targets.tagset import TagSet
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
        vectors = gelu(edges + range_max(insides, firsts, lasts, longest) + widths)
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
        edges = states.index_select(0, spans[:, :2].flatten()).view(spans.size(0), -1)
        as_head, as_tail = self.ends(torch.cat([edges, tags], 1)).chunk(2, 1)
        heads, tails = as_head.index_select(0, pairs[:, 0]), as_tail.index_select(0, pairs[:, 1])
        firsts, lasts, words = spans[pairs].unbind(2)
        context = range_max(self.context(states), firsts.amin(1), lasts.amax(1), longest)
        offsets = firsts[:, 1] - firsts[:, 0]
        distances = (_DISTANCES + offsets.sign() * bucket(offsets.abs(), _DISTANCES)) * (words > 0).all(1)
        context = context + F.embedding(distances, self.distances)
        vectors = self.dropout(gelu(self.mix(torch.cat([heads, tails, heads * tails, context], 1))))
        return vectors, self.classes(vectors)


class AttributeScorer(nn.Module):
    """It sees an object's spans but not its label, so that any label can be found with any value.

    Values that share a word share a part of their weights, so that a rare `DISPLAY#PRICE` learns from `LAPTOP#PRICE`.
    """

    def __init__(self, encoder_width: int, width: int, tagset: TagSet, dropout: float) -> None:
        super().__init__()
        self.project, self.dropout = nn.Linear(encoder_width, 3 * width), Dropout(dropout)
        self.by_value = nn.Linear(width, len(tagset.values))
        self.by_word = nn.Parameter(torch.zeros(len(tagset.words), width))
        self.sizes = list(Counter(value[:2] for value in tagset.values).values())
        """The number of values of each attribute."""
        words = [{(*value[:2], word) for word in tagset.words_of(value)} for value in tagset.values]
        spelling = torch.tensor([[word in each for word in tagset.words] for each in words])
        self.spelling = nn.Buffer(spelling, persistent=False)
        """[V, words] Whether a value has a word."""

    def forward(self, states: Tensor, heads: Tensor, tails: Tensor, longest: int) -> Tensor:
        """[P, V] The log-probability of each value among those of its attribute.

        `heads` and `tails` [P, 2] are the first and the last index into `states` of an object's spans. An entity or an
        event has its one span as both. No source has more than `longest` subwords.
        """
        as_head, as_tail, context = self.project(states).chunk(3, 1)
        firsts, lasts = torch.minimum(heads[:, 0], tails[:, 0]), torch.maximum(heads[:, 1], tails[:, 1])
        ends = range_max(as_head, heads[:, 0], heads[:, 1], longest) + range_max(
            as_tail, tails[:, 0], tails[:, 1], longest
        )
        vectors = self.dropout(gelu(ends + range_max(context, firsts, lasts, longest)))
        weight = self.by_value.weight + self.spelling.to(self.by_word) @ self.by_word
        logits = F.linear(vectors, weight, self.by_value.bias)
        return torch.cat([F.log_softmax(each, 1) for each in logits.split(self.sizes, 1)], 1)
