"""Windows, search and the choice of objects, put together."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import TypeVar, cast

from torch import nn

from ..blueprint import Blueprint
from ..calibration import Calibration
from ..errors import SetieError
from ..modeling.batches import batched
from ..modeling.interface import SetModel
from ..records import Object, Record
from ..sources import Source
from ..tagging.predict import entities
from ..tagging.tagger import Tagger
from ..targets import Bio
from .marginals import Sets, above, emptiness, likeliest, marginals
from .search import Hypothesis, Request, search

logger = logging.getLogger(__name__)

_TAGGER_BATCH, _CPU_BATCH, _GPU_BATCH = (64, 2048), (128, 4096), (512, 16384)
"""The most sources and tokens. Each step of a search has a fixed cost, which on a GPU is nearly all of it."""

Result = TypeVar("Result")


@dataclass(frozen=True)
class Decoding:
    beam: int = 8
    margin: float = 7.0
    """A beam that falls this many nats behind is dropped."""
    threshold: float | None = None
    """Keep the objects whose score is above this, and not above the cutoff that validation chose."""
    best_sequence: bool = False
    """Keep the objects of the likeliest hypothesis instead, or those of them that pass `threshold`."""
    constrained: bool = True

    def __post_init__(self) -> None:
        if self.beam < 1:
            raise SetieError(f"the beam must be at least 1, not {self.beam}")
        if not 0 <= (self.threshold or 0) < 1:
            raise SetieError(f"the threshold must be from 0 to below 1, not {self.threshold}")

    def check_for_tagger(self) -> None:
        """Refuse the settings of beam search, which a tagger would ignore."""
        options = {"beam": "--beam", "best_sequence": "--best-sequence", "constrained": "--unconstrained"}
        for name, flag in options.items():
            if (value := getattr(self, name)) != getattr(Decoding, name):
                raise SetieError(
                    f"this model is a tagger, which has no beam search and always gives the likeliest well-formed "
                    f"tags; leave out {flag} ({name}={value} in Python)"
                )


def predict(
    model: SetModel | Tagger, blueprint: Blueprint, records: Sequence[Record], decoding: Decoding
) -> list[Record]:
    """`records`, with the objects that `model` finds in place of their own."""
    if isinstance(model, Tagger):
        sources = [list(blueprint.sources(record)) for record in records]
        tag = partial(entities, model, cast(Bio, blueprint.target), blueprint.calibration)
        tagged = (
            [item for item in objects if (item.score or 0) >= (decoding.threshold or 0)]
            for objects in _in_batches(model, tag, list(chain(*sources)))
        )
        found = [list(islice(tagged, len(windows))) for windows in sources]
    else:
        found = [
            [choose(sets, blueprint.calibration, decoding) for sets in windows]
            for windows in likely_sets(model, blueprint, records, decoding)
        ]
    return [replace(record, objects=tuple(chain(*windows))) for record, windows in zip(records, found, strict=True)]


def choose(sets: Sets, calibration: Calibration, decoding: Decoding) -> list[Object]:
    """The objects to return for one window, with their scores."""
    mass = marginals(sets, calibration.temperature)
    cutoff = calibration.cutoff if decoding.threshold is None else calibration.marginal(decoding.threshold)
    if decoding.best_sequence:
        chosen = {item: x for item, x in likeliest(sets, mass).items() if decoding.threshold is None or x > cutoff}
    else:
        vetoed = decoding.threshold is None and emptiness(sets) > calibration.veto
        chosen = {} if vetoed else above(mass, cutoff)
    return [replace(item, score=calibration.score(marginal)) for item, marginal in chosen.items()]


def likely_sets(
    model: SetModel, blueprint: Blueprint, records: Sequence[Record], decoding: Decoding
) -> list[list[Sets]]:
    """For each window of each record, what its hypotheses denote."""
    owned = [(index, source) for index, record in enumerate(records) for source in blueprint.sources(record)]
    found = hypotheses(model, blueprint, [source for _, source in owned], decoding)
    windows: list[list[Sets]] = [[] for _ in records]
    for (index, source), best_first in zip(owned, found, strict=True):
        if best_first[0].ids[-1] != blueprint.target.eos:
            logger.warning(
                "record %s: the output reached its length limit, so objects may be missing", records[index].id
            )
        windows[index].append([(blueprint.target.parse(ids, source), log_prob) for ids, log_prob in best_first])
    return windows


def hypotheses(
    model: SetModel, blueprint: Blueprint, sources: Sequence[Source], decoding: Decoding, sample: bool = False
) -> list[list[Hypothesis]]:
    """The hypotheses of each source, best first."""
    target = blueprint.target

    def request(source: Source) -> Request:
        grammar = target.start(source) if decoding.constrained else None
        return Request(source.ids, grammar, blueprint.longest_target + 8 * len(source.starts))

    def run(batch: list[Source]) -> list[list[Hypothesis]]:
        return search(model, [*map(request, batch)], target.eos, decoding.beam, decoding.margin, sample)

    return _in_batches(model, run, sources)


def _in_batches(model: object, run: Callable[[list[Source]], list[Result]], sources: Sequence[Source]) -> list[Result]:
    """The result for each source, from batches of sources that are alike in length."""
    results: dict[int, Result] = {}
    size_of = [len(source.ids) for source in sources].__getitem__
    on_gpu = isinstance(model, nn.Module) and next(model.parameters()).is_cuda
    limits = _GPU_BATCH if on_gpu else _TAGGER_BATCH if isinstance(model, Tagger) else _CPU_BATCH
    for batch in batched(sorted(range(len(sources)), key=size_of), size_of, *limits):
        results |= zip(batch, run([sources[index] for index in batch]), strict=True)
    return [results[index] for index in range(len(sources))]
