"""Training batches, in which the orderings of each source are merged into a prefix tree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...compute.packing import Movable, Packing, Sources, grown, padded
from ...compute.replay import Paddable, Sizes
from ...decoding.search import START

_SMALL = {"subwords": 4096, "longest": 256, "nodes": 4096, "largest_tree": 512}
"""The most that a small batch has."""


@dataclass(frozen=True)
class Nodes(Movable):
    """Decoder inputs. A node stands for a prefix: it reads the last id, and predicts the next."""

    ids: Tensor
    """[N] The last id of each node's prefix."""
    depths: Tensor
    """[N] The position that the node has in every ordering that passes through it."""
    mask: Tensor
    """[N, width] Which nodes of the same shelf are the node itself or its ancestors."""
    packing: Packing
    shelves: Packing
    """The packing for self-attention, in which small trees share a line so that less of it is padding."""


@dataclass(frozen=True)
class Batch(Paddable):
    sources: Sources
    nodes: Nodes
    targets: Tensor
    """[O, L] The orderings' ids, padded with 0."""
    paths: Tensor
    """[O, L] The node that predicts each of them."""
    lengths: Tensor
    """[O] The number of ids in each ordering."""
    sample_ids: Tensor
    """[O] Each ordering's source."""

    @classmethod
    def of(cls, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[Sequence[int]]]) -> Batch:
        """`targets[s]` holds the ids of each ordering of source `s`."""
        ids: list[int] = []
        parents: list[int] = []
        depths: list[int] = []
        sizes, paths = [], []
        for orderings in targets:
            tree: dict[tuple[int, int], int] = {}  # a node, by its parent and its id
            for ordering in orderings:
                node, path = -1, []
                for depth, id in enumerate((START, *ordering[:-1])):
                    parent, node = node, tree.setdefault((node, id), len(ids))
                    if node == len(ids):
                        ids.append(id)
                        parents.append(parent)
                        depths.append(depth)
                    path.append(node)
                paths.append(path)
            sizes.append(len(tree))

        shelves = Packing.shelved(sizes)
        mask = np.eye(max(sizes), dtype=bool)[shelves.columns.numpy()]
        for node, parent in enumerate(parents):
            if parent >= 0:
                mask[node] |= mask[parent]
        return cls(
            Sources.of(sources),
            Nodes(torch.tensor(ids), torch.tensor(depths), torch.from_numpy(mask), Packing.of(sizes), shelves),
            targets=padded([ordering for orderings in targets for ordering in orderings], 0),
            paths=padded(paths, 0),
            lengths=torch.tensor([len(path) for path in paths]),
            sample_ids=torch.tensor([source for source, orderings in enumerate(targets) for _ in orderings]),
        )

    @property
    def size(self) -> int:
        """The number of sources."""
        return len(self.sources.packing.mask)

    @property
    def mask(self) -> Tensor:
        """[O, L] False where `targets` is padding."""
        return torch.arange(self.targets.size(1), device=self.lengths.device) < self.lengths[:, None]

    @property
    def sizes(self) -> Sizes:
        (orderings, steps), (shelves, largest) = self.targets.shape, self.nodes.shelves.mask.shape
        own = {"nodes": len(self.nodes.ids), "largest_tree": largest, "shelves": shelves}
        return self.sources.sizes | own | {"orderings": orderings, "steps": steps}

    @property
    def is_small(self) -> bool:
        sizes = self.sizes
        return all(sizes[axis] <= most for axis, most in _SMALL.items())

    def padded(self, sizes: Sizes) -> Batch:
        nodes, count, width, orderings = self.nodes, sizes["nodes"], sizes["largest_tree"], sizes["orderings"]
        return Batch(
            self.sources.padded(sizes),
            Nodes(
                grown(nodes.ids, count),
                grown(nodes.depths, count),
                grown(nodes.mask, count, width),
                nodes.packing.grown(count, sizes["sources"], width),
                nodes.shelves.grown(count, sizes["shelves"], width),
            ),
            *(grown(each, orderings, sizes["steps"]) for each in (self.targets, self.paths)),
            *(grown(each, orderings) for each in (self.lengths, self.sample_ids)),
        )

    def unpadded(self, output: Tensor) -> Tensor:
        return output[: self.targets.size(0), : self.targets.size(1)]
