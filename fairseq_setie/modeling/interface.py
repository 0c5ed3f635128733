"""What losses and decoding need from a model."""

from collections.abc import Sequence
from typing import Protocol

from torch import Tensor

from .batches import Batch


class Stepper(Protocol):
    def step(self, owners: Sequence[int], parents: Sequence[int], ids: Sequence[int], among: Tensor | None) -> Tensor:
        """The logits that follow each of some prefixes: all of them, or those that `among` [rows, options] names.

        Row r belongs to source `owners[r]` (in ascending order), and adds `ids[r]` to row `parents[r]` of
        the step before. The first step has a row for each source, with its own index as parent and START as id.
        """


class SetModel(Protocol):
    def __call__(self, batch: Batch) -> Tensor:
        """[O, L] The log-probability of each target id in fp32, and 0 for padding."""

    def stepper(self, sources: Sequence[Sequence[int]]) -> Stepper: ...
