"""The schema as masks: which tags and links are possible, and which candidates exclude each other.

A tagged span is a row of (first, last, tag), and a candidate a row of its head, its tail and its link.
"""

from typing import Any

import torch
from torch import Tensor, nn

from ...records import ENTITY, RELATION
from ...schema import MULTIPLE_RELATIONS, MULTIPLE_TYPES, OVERLAPS, SELF_RELATIONS
from ...targets.tagset import FILLER, TagSet

APART, OVERLAPPING, SAME_SPAN, IDENTICAL = CONTACTS = range(4)
"""How two tagged spans lie to each other. Identical ones have the same tag too."""


def contacts(one: Tensor, other: Tensor) -> Tensor:
    """[…] One of `CONTACTS` for the tagged spans `one` and `other` […, 3], which broadcast."""
    (first, last, tag), (other_first, other_last, other_tag) = one.unbind(-1), other.unbind(-1)
    same_span = (first == other_first) & (last == other_last)
    return ((first <= other_last) & (other_first <= last)).long() + same_span + (same_span & (tag == other_tag))


class Constraints(nn.Module):
    def __init__(self, tagset: TagSet) -> None:
        super().__init__()
        tags, links, forbid = tagset.tags, tagset.links, tagset.schema.forbid
        ends = [(set(link.heads), set(link.tails)) for link in links]
        self.placements = _mask([[tag in each for tag in tags] for each in (tagset.implicit, tagset.explicit)])
        """[2, tags] Whether an implicit argument can have a tag, and whether a span of the text can."""
        self.objects = _mask([tag.kind != FILLER for tag in tags])
        """[tags] Whether a span with this tag is a candidate by itself."""
        self.entities = _mask([tag.kind == ENTITY for tag in tags])
        self.heads = _mask([[tag in heads for heads, _ in ends] for tag in tags])
        self.tails = _mask([[tag in tails for _, tails in ends] for tag in tags])
        """[tags, links] Whether a link can start at a tag, and whether it can end at one."""
        self.symmetric = _mask([link.symmetric for link in links])
        self.irreflexive = _mask([link.kind == RELATION and SELF_RELATIONS in forbid for link in links])
        """[links] Whether a link must join two different spans."""
        self.exclusive = _mask([*(link.kind == RELATION and MULTIPLE_RELATIONS in forbid for link in links), False])
        """[links + 1] Whether two spans with this link can have no other such link. The last entry is for no link."""
        self.clashes = _mask([False, OVERLAPS in forbid, MULTIPLE_TYPES in forbid, False])
        """[contacts] Whether two entities cannot lie so."""

    def pairs(self, tagged: Tensor) -> Tensor:
        """[S, M, M] Whether some link could lead from one of the `tagged` spans [S, M, 3] to another."""
        heads, tails = tagged[:, :, None], tagged[:, None]
        linkable = self.heads.float() @ self.tails.float().T > 0
        return linkable[heads[..., 2], tails[..., 2]] & ~self.clash(heads, tails, contacts(heads, tails))

    def links(self, heads: Tensor, tails: Tensor, is_explicit: Tensor) -> Tensor:
        """[pairs, links] Whether a link can join `heads` and `tails` [pairs, 3]. `is_explicit` is of the head."""
        is_loop = (contacts(heads, tails) >= SAME_SPAN) & is_explicit
        is_reversed = (heads[:, 0] > tails[:, 0]) | ((heads[:, 0] == tails[:, 0]) & (heads[:, 1] > tails[:, 1]))
        excluded = (is_loop[:, None] & self.irreflexive) | (is_reversed[:, None] & self.symmetric)
        return self.heads[heads[:, 2]] & self.tails[tails[:, 2]] & ~excluded

    def clash(self, one: Tensor, other: Tensor, contact: Tensor) -> Tensor:
        """[…] Whether two tagged spans with this `contact` are entities that cannot both be there."""
        return self.entities[one[..., 2]] & self.entities[other[..., 2]] & self.clashes[contact]

    def between(self, candidates: Tensor) -> tuple[Tensor, Tensor]:
        """For each two of the `candidates` [S, C, 7]: the contacts of their ends, and whether they exclude each other.

        The first is [4, S, C, C]: head with head, head with tail, tail with head, and tail with tail.
        """
        ends = candidates[..., :3], candidates[..., 3:6]
        pairs = [(one[:, :, None], other[:, None]) for one in ends for other in ends]
        touching = torch.stack([contacts(*pair) for pair in pairs])
        same, exclusive = touching >= SAME_SPAN, self.exclusive[candidates[..., 6]]
        excluded = exclusive[:, :, None] & exclusive[:, None] & ((same[0] & same[3]) | (same[1] & same[2]))
        for pair, contact in zip(pairs, touching, strict=True):
            excluded |= self.clash(*pair, contact)
        return touching, excluded


def _mask(values: list[Any]) -> Tensor:
    """It moves with the model, and is not stored."""
    return nn.Buffer(torch.tensor(values, dtype=torch.bool), persistent=False)
