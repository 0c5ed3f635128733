"""Windows, search and parsing, put together."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from ...decoding.marginals import Sets
from ...decoding.options import Decoding
from ...decoding.search import Hypothesis, Request, search
from ...records import Object, Record
from ...targets import in_reference_order
from ...targets.rules import implied_entities
from ...targets.sequence import SequenceTarget
from ...text.sources import Source
from ..batching import in_batches
from ..config import ModelConfig
from .interface import SetModel

logger = logging.getLogger(__name__)

_CPU_BATCH = 128, 4096
"""The most sources and tokens in a batch on a CPU."""


def target_of(config: ModelConfig) -> SequenceTarget:
    return cast(SequenceTarget, config.target)


def likely_sets(
    model: SetModel, config: ModelConfig, records: Sequence[Record], decoding: Decoding
) -> list[list[Sets]]:
    """For each window of each record, the objects and the log-probability of each hypothesis."""
    owned = [(index, source) for index, record in enumerate(records) for source in config.windowing.sources(record)]
    found = hypotheses(model, config, [source for _, source in owned], decoding)
    windows: list[list[Sets]] = [[] for _ in records]
    target = target_of(config)
    for (index, source), best_first in zip(owned, found, strict=True):
        if best_first[0].ids[-1] != target.eos:
            logger.warning(
                "record %s: the output reached its length limit, so objects may be missing", records[index].id
            )
        windows[index].append(
            [(source.owned(_completed(target.parse(ids, source), config)), log_prob) for ids, log_prob in best_first]
        )
    return windows


def _completed(objects: list[Object], config: ModelConfig) -> list[Object]:
    """`objects`, with the entities that their arguments must be."""
    plain = (replace(item, attributes={}) if item.attributes else item for item in objects)
    implied = set(implied_entities(objects, config.schema)).difference(plain)
    return in_reference_order([*objects, *implied]) if implied else objects


def hypotheses(
    model: SetModel, config: ModelConfig, sources: Sequence[Source], decoding: Decoding, sample: bool = False
) -> list[list[Hypothesis]]:
    """The hypotheses of each source, best first."""
    target = target_of(config)

    def request(source: Source) -> Request:
        grammar = target.start(source) if decoding.constrained else None
        return Request(source.ids, grammar, config.longest_target + 8 * len(source.starts))

    def run(batch: list[Source]) -> list[list[Hypothesis]]:
        return search(model, [*map(request, batch)], target.eos, decoding.beam, decoding.margin, sample)

    return in_batches(model, run, sources, _CPU_BATCH)
