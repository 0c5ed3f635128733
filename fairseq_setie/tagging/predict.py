"""From sources to entities: the Viterbi path, with a score from the CRF's marginal for each span."""

from collections.abc import Sequence

import torch

from ..calibration import Calibration
from ..records import Object
from ..sources import Source
from ..targets import Bio
from .tagger import Sentences, Tagger


@torch.inference_mode()
def entities(model: Tagger, target: Bio, calibration: Calibration, sources: Sequence[Source]) -> list[list[Object]]:
    """Those of each source."""
    sentences = Sentences.of(sources).to(model.device)
    found = model.crf.entities(sentences.of_words(model(sentences)), sentences.words.filled)
    return [
        [target.entity(source, first, last, label, calibration.score(x)) for first, last, label, x in spans]
        for source, spans in zip(sources, found, strict=True)
    ]
