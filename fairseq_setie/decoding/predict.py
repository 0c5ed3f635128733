"""Windows, search and the choice of objects, put together."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..blueprint import Blueprint
from ..errors import SetieError
from ..modeling.interface import SetModel
from ..records import Object, Record
from ..sources import Source
from .marginals import above, marginals, scored
from .search import Hypothesis, Request, search

logger = logging.getLogger(__name__)

_BATCH_TOKENS = 2048
_BATCH_SOURCES = 64


@dataclass(frozen=True)
class Decoding:
    beam: int = 8
    margin: float = 7.0
    """A beam that falls this many nats behind is dropped."""
    temperature: float = 3.0
    """Divides the log-probability of each hypothesis, which a trained model overstates."""
    threshold: float = 0.4
    """Objects with a marginal above this are kept."""
    best_sequence: bool = False
    """Keep the objects of the likeliest hypothesis instead."""
    constrained: bool = True

    def __post_init__(self) -> None:
        if self.beam < 1 or not self.temperature > 0 or not 0 <= self.threshold < 1:
            raise SetieError(
                "decoding needs a beam of at least 1, a temperature above 0 and a threshold from 0 to below 1, "
                f"not {self.beam}, {self.temperature} and {self.threshold}"
            )


def predict(model: SetModel, blueprint: Blueprint, records: Sequence[Record], decoding: Decoding) -> list[Record]:
    """`records`, with the objects that `model` finds in place of their own."""
    owned = [(index, source) for index, record in enumerate(records) for source in blueprint.sources(record)]
    found: list[list[Object]] = [[] for _ in records]
    for (index, source), best_first in zip(
        owned, hypotheses(model, blueprint, [source for _, source in owned], decoding), strict=True
    ):
        if best_first[0].ids[-1] != blueprint.target.eos:
            logger.warning(
                "record %s: the output reached its length limit, so objects may be missing", records[index].id
            )
        sets = [blueprint.target.parse(each.ids, source) for each in best_first]
        mass = marginals(sets, [each.log_prob for each in best_first], decoding.temperature)
        chosen = sets[0] if decoding.best_sequence else above(mass, decoding.threshold)
        found[index] += (scored(item, mass) for item in chosen)
    return [replace(record, objects=tuple(objects)) for record, objects in zip(records, found, strict=True)]


def hypotheses(
    model: SetModel, blueprint: Blueprint, sources: Sequence[Source], decoding: Decoding, sample: bool = False
) -> list[list[Hypothesis]]:
    """The hypotheses of each source, best first."""
    target = blueprint.target
    results: dict[int, list[Hypothesis]] = {}
    for batch in _batches(sources):
        requests = [
            Request(
                source.ids,
                target.start(source) if decoding.constrained else None,
                blueprint.longest_target + 8 * len(source.starts),
            )
            for source in map(sources.__getitem__, batch)
        ]
        results |= zip(batch, search(model, requests, target.eos, decoding.beam, decoding.margin, sample), strict=True)
    return [results[index] for index in range(len(sources))]


def _batches(sources: Sequence[Source]) -> Iterator[list[int]]:
    """Indices of sources of similar length."""
    batch: list[int] = []
    for index in sorted(range(len(sources)), key=lambda index: len(sources[index].ids)):
        if batch and (len(batch) == _BATCH_SOURCES or (len(batch) + 1) * len(sources[index].ids) > _BATCH_TOKENS):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
