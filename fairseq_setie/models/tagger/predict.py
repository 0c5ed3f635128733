"""From sources to entities: the Viterbi path, with a score from the CRF's marginal for each span."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import cast

from ...decoding.calibration import Calibration
from ...decoding.options import Decoding
from ...decoding.viterbi import entities
from ...records import Object, Record
from ...targets import Bio
from ...text.sources import Source
from ..batching import by_record, in_batches
from ..config import ModelConfig
from ..engines import Engine
from .graphs import TAG, tag_inputs

_CPU_BATCH = 64, 2048
"""The most sources and tokens in a batch on a CPU."""


def predict(model: Engine, config: ModelConfig, records: Sequence[Record], decoding: Decoding) -> list[Record]:
    """`records`, with the entities that `model` finds in place of their own objects."""
    tag = partial(_entities, model, cast(Bio, config.target), config.calibration)
    found = by_record(records, config.windowing, lambda sources: in_batches(model, tag, sources, _CPU_BATCH))
    least = decoding.threshold or 0
    return [
        replace(record, objects=tuple(item for item in chain(*windows) if (item.score or 0) >= least))
        for record, windows in zip(records, found, strict=True)
    ]


def _entities(model: Engine, target: Bio, calibration: Calibration, sources: Sequence[Source]) -> list[list[Object]]:
    """The entities of each source."""
    scores, transitions = map(model.fetch, model.run(TAG, *tag_inputs(sources)))
    found = entities(scores, transitions, [len(source.starts) for source in sources])
    return [
        source.owned(target.entity(source, first, last, label, calibration.score(x)) for first, last, label, x in spans)
        for source, spans in zip(sources, found, strict=True)
    ]
