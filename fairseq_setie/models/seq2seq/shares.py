"""Each ordering's share of the probability that a model gives a gold set."""

from collections.abc import Iterable, Iterator
from itertools import islice

import torch

from ...set_learning.sampling import Sampling
from ...targets.sequence import SequenceTarget
from ...targets.units import Example
from .batches import Batch
from .interface import SetModel

_BATCH = 16


@torch.inference_mode()
def ordering_shares(
    model: SetModel, target: SequenceTarget, examples: Iterable[tuple[str, Example]], sampling: Sampling
) -> Iterator[tuple[str, list[float]]]:
    """For each example with several orderings: its id, and each ordering's share, the reference's first."""
    written = (
        (id, each.source.ids, target.sequences(each.units, sampling.orderings(each.units, id))) for id, each in examples
    )
    several = (each for each in written if len(each[2]) > 1)
    while chunk := list(islice(several, _BATCH)):
        ids, sources, targets = zip(*chunk, strict=True)
        log_probs = model(Batch.of(sources, targets)).sum(1).split([len(each) for each in targets])
        yield from zip(ids, (each.softmax(0).tolist() for each in log_probs), strict=True)
