"""What the model reads: sources with all their spans and, in training, the orderings of the gold candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from ...compute.packing import Movable, Packing, Sources, grown, padded
from ...compute.replay import Paddable, Sizes
from ...targets.spans import NO_LINK, Candidate
from ...text.sources import Source
from .graphs import text_inputs

_SMALL = {"subwords": 4096, "longest": 256, "steps": 64}
"""The most that a small batch has."""


class Scored(NamedTuple):
    """What the model gives for a `Batch`."""

    log_probs: Tensor
    """[O, L] Of each step of each ordering, and 0 for padding."""
    candidate_losses: Tensor
    """[S] The loss of the scores of the spans, the pairs and the attributes."""


@dataclass(frozen=True)
class Texts(Movable):
    sources: Sources
    in_context: Tensor
    """[T] Whether a subword belongs to a retrieved passage."""
    offsets: Tensor
    """[S] The index of each source's first subword."""
    words: Tensor
    """[S] The number of places where a span may start."""
    spans: Tensor
    """[N, 3] Each span's first and last position in its source, and its number of words."""
    packing: Packing
    """Of the spans. A source's first span is that of its implicit arguments, which has no words."""

    @classmethod
    def of(cls, sources: Sequence[Source], width: int) -> Texts:
        """`width` is the most characters of a span."""
        return cls.of_inputs(*map(torch.from_numpy, text_inputs(sources, width)))

    @classmethod
    def of_inputs(cls, *inputs: Tensor) -> Texts:
        """From those of the graph `CANDIDATES`."""
        ids, in_context, cells, mask, words, spans, span_cells, span_mask = inputs
        sources, sizes = Sources(ids, Packing.on(cells, mask)), mask.sum(1)
        return cls(sources, in_context, sizes.cumsum(0) - sizes, words, spans, Packing.on(span_cells, span_mask))

    @property
    def longest(self) -> int:
        """The most subwords of a source."""
        return self.sources.packing.mask.size(1)

    @property
    def sizes(self) -> Sizes:
        return self.sources.sizes | {"spans": len(self.spans), "most_spans": self.packing.mask.size(1)}

    def padded(self, sizes: Sizes) -> Texts:
        return Texts(
            self.sources.padded(sizes),
            grown(self.in_context, sizes["subwords"]),
            grown(self.offsets, sizes["sources"]),
            grown(self.words, sizes["sources"]),
            grown(self.spans, sizes["spans"]),
            self.packing.grown(sizes["spans"], sizes["sources"], sizes["most_spans"]),
        )


@dataclass(frozen=True)
class Gold(Movable):
    """The G gold candidates of a batch."""

    owners: Tensor
    """[G] Each one's source."""
    spans: Tensor
    """[G, 2] The head's and the tail's index among the spans of that source."""
    tags: Tensor
    """[G, 2]"""
    links: Tensor
    """[G]"""
    linked: Tensor
    """[gold links] The indices of those that have a link."""

    @classmethod
    def none(cls, device: torch.device) -> Gold:
        """That of extraction."""
        return cls(*(torch.zeros(0, *rest, dtype=torch.long, device=device) for rest in ([], [2], [2], [], [])))

    @classmethod
    def of(cls, candidates: Sequence[tuple[int, Candidate]], texts: Texts) -> Gold:
        """`candidates` holds the index of a source with each."""
        rows = torch.tensor([(owner, *each.head, *each.tail, each.link) for owner, each in candidates]).long()
        owners, ends, links = rows.view(-1, 8).split([1, 6, 1], 1)
        ends = ends.unflatten(1, (2, 3))
        # Each source's explicit spans are sorted, and its implicit one comes before them.
        base = texts.longest
        implicit = texts.spans[texts.packing.columns == 0, 0]

        def keys(owners: Tensor, spans: Tensor) -> Tensor:
            return owners * base**2 + (spans[..., 0] * base + spans[..., 1]) * (spans[..., 0] != implicit[owners])

        found = torch.searchsorted(keys(texts.packing.owners, texts.spans), keys(owners, ends))
        linked = (links[:, 0] != NO_LINK).nonzero()[:, 0]
        return cls(owners[:, 0], texts.packing.columns[found], ends[..., 2], links[:, 0], linked)

    def padded(self, sizes: Sizes) -> Gold:
        """The padding belongs to the last source, which is padding too."""
        count = sizes["gold"]
        return Gold(
            grown(self.owners, count, value=sizes["sources"] - 1),
            grown(self.spans, count),
            grown(self.tags, count),
            grown(self.links, count),
            grown(self.linked, count, value=count - 1),
        )


@dataclass(frozen=True)
class Batch(Paddable):
    texts: Texts
    gold: Gold
    steps: Tensor
    """[O, L] Each ordering, as indices into `gold`. The index -1 stands for the end, and for padding."""
    lengths: Tensor
    """[O] The number of steps of each ordering, with the end."""
    orderings: Packing
    values: Tensor
    """[gold attributes, 2] An index into `gold`, and that of the value of one of that candidate's attributes."""

    @classmethod
    def of(
        cls,
        sources: Sequence[Source],
        targets: Sequence[Sequence[Sequence[Candidate]]],
        width: int,
        values: Sequence[Sequence[tuple[Candidate, int]]] = (),
    ) -> Batch:
        """`targets[s]` holds the candidates of each ordering of source `s`, and `values[s]` their attributes."""
        numbers: dict[tuple[int, Candidate], int] = {}
        steps = [
            [*(numbers.setdefault((owner, each), len(numbers)) for each in ordering), -1]
            for owner, orderings in enumerate(targets)
            for ordering in orderings
        ]
        texts, lengths = Texts.of(sources, width), torch.tensor([len(each) for each in steps])
        gold, orderings = Gold.of(list(numbers), texts), Packing.of([*map(len, targets)])
        rows = [(numbers[owner, each], value) for owner, listed in enumerate(values) for each, value in listed]
        return cls(texts, gold, padded(steps, -1), lengths, orderings, torch.tensor(rows).long().view(-1, 2))

    @property
    def size(self) -> int:
        """The number of sources."""
        return len(self.texts.words)

    @property
    def sample_ids(self) -> Tensor:
        """[O] Each ordering's source."""
        return self.orderings.owners

    @property
    def sizes(self) -> Sizes:
        (orderings, steps), most = self.steps.shape, self.orderings.mask.size(1)
        own = {"orderings": orderings, "steps": steps, "most_orderings": most, "values": len(self.values)}
        return self.texts.sizes | own | {"gold": len(self.gold.owners)}

    @property
    def is_small(self) -> bool:
        sizes = self.sizes
        return all(sizes[axis] <= most for axis, most in _SMALL.items())

    def padded(self, sizes: Sizes) -> Batch:
        orderings, values = sizes["orderings"], grown(self.values, sizes["values"])
        values[len(self.values) :, 0] = sizes["gold"] - 1
        return Batch(
            self.texts.padded(sizes),
            self.gold.padded(sizes),
            grown(self.steps, orderings, sizes["steps"], value=-1),
            grown(self.lengths, orderings),
            self.orderings.grown(orderings, sizes["sources"], sizes["most_orderings"]),
            values,
        )

    def unpadded(self, output: Scored) -> Scored:
        orderings, steps = self.steps.shape
        return Scored(output.log_probs[:orderings, :steps], output.candidate_losses[: self.size])
