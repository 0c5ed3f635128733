"""What losses and decoding need from a model."""

from typing import Protocol

from torch import Tensor

from ...decoding.search import Searchable
from .batches import Batch


class SetModel(Searchable, Protocol):
    def __call__(self, batch: Batch) -> Tensor:
        """[O, L] The log-probability of each target id in fp32, and 0 for padding."""
