"""From sources to entities: the Viterbi path, with a score from the CRF's marginal for each span."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import cast

import torch

from ...decoding.calibration import Calibration
from ...decoding.options import Decoding
from ...records import Object, Record
from ...targets import Bio
from ...text.sources import Source
from ..batching import by_record, in_batches
from ..config import ModelConfig
from .model import Sentences, Tagger

_CPU_BATCH = 64, 2048
"""The most sources and tokens in a batch on a CPU."""


def predict(model: Tagger, config: ModelConfig, records: Sequence[Record], decoding: Decoding) -> list[Record]:
    """`records`, with the entities that `model` finds in place of their own objects."""
    tag = partial(_entities, model, cast(Bio, config.target), config.calibration)
    found = by_record(records, config.windowing, lambda sources: in_batches(model, tag, sources, _CPU_BATCH))
    least = decoding.threshold or 0
    return [
        replace(record, objects=tuple(item for item in chain(*windows) if (item.score or 0) >= least))
        for record, windows in zip(records, found, strict=True)
    ]


@torch.inference_mode()
def _entities(model: Tagger, target: Bio, calibration: Calibration, sources: Sequence[Source]) -> list[list[Object]]:
    """The entities of each source."""
    sentences = Sentences.of(sources).to(model.device)
    found = model.crf.entities(sentences.of_words(model(sentences)), sentences.words.mask)
    return [
        source.owned(target.entity(source, first, last, label, calibration.score(x)) for first, last, label, x in spans)
        for source, spans in zip(sources, found, strict=True)
    ]
