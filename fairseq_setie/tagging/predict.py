"""From sources to entities: the Viterbi path, with the CRF's marginal for each span as its score."""

from collections.abc import Sequence

import torch

from ..records import Object
from ..sources import Source
from ..targets import Bio
from .tagger import Sentences, Tagger


@torch.inference_mode()
def entities(model: Tagger, target: Bio, sources: Sequence[Source], least: float) -> list[list[Object]]:
    """Those of each source whose score is at least `least`."""
    sentences = Sentences.of(sources).to(model.device)
    found = model.crf.entities(sentences.of_words(model(sentences)), sentences.words.filled)
    return [
        [target.entity(source, *each) for each in spans if each[-1] >= least]
        for source, spans in zip(sources, found, strict=True)
    ]
