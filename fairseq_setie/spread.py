"""How a model spreads a set's probability over its orderings (appendix B of the set-learning paper)."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import torch

from .blueprint import Blueprint
from .examples import examples_of
from .modeling.batches import Batch
from .modeling.interface import SetModel
from .records import Record
from .sampling import Ids, Sampling

_BATCH = 16


@torch.inference_mode()
def spreads(
    model: SetModel, blueprint: Blueprint, records: Iterable[Record], sampling: Sampling
) -> Iterator[tuple[str, list[float]]]:
    """For each window with several orderings: its record's id, and each ordering's share, the reference's first."""
    windows = _with_several_orderings(blueprint, records, sampling)
    while chunk := list(islice(windows, _BATCH)):
        ids, sources, targets = zip(*chunk, strict=True)
        log_probs = model(Batch.of(sources, targets)).sum(1).split([len(each) for each in targets])
        yield from zip(ids, (each.softmax(0).tolist() for each in log_probs), strict=True)


def summarised(shares: Sequence[Sequence[float]]) -> tuple[float, float]:
    """How many of the sets give one ordering over 0.7 of the mass, and how many give each the same within 0.02."""
    peaked = sum(max(each) > 0.7 for each in shares)
    even = sum(all(abs(share - 1 / len(each)) <= 0.02 for share in each) for each in shares)
    return peaked / max(1, len(shares)), even / max(1, len(shares))


def _with_several_orderings(
    blueprint: Blueprint, records: Iterable[Record], sampling: Sampling
) -> Iterator[tuple[str, list[int], list[Ids]]]:
    for record in records:
        for example in examples_of(record, blueprint, record.id, Counter()):
            targets = blueprint.target.sequences(example.units, sampling.orderings(example.units, record.id))
            if len(targets) > 1:
                yield record.id, example.source.ids, targets
