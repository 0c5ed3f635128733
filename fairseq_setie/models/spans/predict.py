"""From sources to their candidates, and to the likely sets of those."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...compute.grids import Grid
from ...decoding.attributes import with_attributes
from ...decoding.marginals import Sets
from ...decoding.options import Decoding
from ...decoding.set_search import Found, search_sets
from ...records import Object
from ...targets.spans import NO_LINK, Candidate, Spans
from ...targets.tagset import FILLER
from ...text.sources import Source
from ..batching import in_batches
from ..engines import Engine
from .attributes import distributions
from .graphs import CANDIDATES, STEP, text_inputs

_CPU_BATCH = 64, 2048
"""The most sources and tokens in a batch on a CPU."""


class _Memo(dict[Any, Any]):
    """The results of `compute`. Unlike `functools.cache`, it takes no time to set up."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self.compute = compute

    def __missing__(self, key: Any) -> Any:
        return self.setdefault(key, self.compute(key))


class Searched(NamedTuple):
    """The outcome for one source."""

    target: Spans
    source: Source
    rows: np.ndarray
    """[candidates, 7] As in `Candidates.rows`."""
    found: list[Found]
    decoding: Decoding
    attributes: np.ndarray | None
    """[C, 3, V] As in `Proposal.attributes`, with any padding."""

    def sets(self) -> Sets:
        """The objects of the likely sets. Those that differ only in what a link implies are one set."""
        target, source = self.target, self.source
        # Each candidate is in many sets, and is read only once.
        implied = _Memo(lambda at: target.completed([Candidate.of(self.rows[at].tolist())]))
        objects = _Memo(lambda group: source.owned([target.object_of(group, source)]))
        mass: dict[frozenset[Candidate], float] = defaultdict(float)
        for members, log_prob in self.found:
            mass[frozenset().union(*[implied[at] for at in members])] += math.exp(log_prob)
        sets = [
            ([item for group in target.grouped(each) for item in objects[group]], math.log(mass[each]))
            for each in sorted(mass, key=mass.__getitem__, reverse=True)
        ]
        if self.attributes is None:
            return sets
        return with_attributes(sets, distributions(self.target, self.source, self.rows, self.attributes), self.decoding)

    def candidates(self) -> list[Object]:
        """The objects of all candidates together, without attributes."""
        return self.source.owned(self.target.parse(map(Candidate.of, self.rows.tolist()), self.source))


def searched(model: Engine, target: Spans, sources: Sequence[Source], decoding: Decoding) -> list[Searched]:
    """The outcome for each of `sources`."""
    return in_batches(model, partial(_search_batch, model, target, decoding), sources, _CPU_BATCH)


def _search_batch(model: Engine, target: Spans, decoding: Decoding, sources: list[Source]) -> list[Searched]:
    outputs = model.run(CANDIDATES, *text_inputs(sources, target.width))
    (rows, kept, certain, attributes), tables = map(model.fetch, outputs[:4]), outputs[4:]
    if (lone := kept & _is_lone_argument(rows, target)).any():
        tables[0][lone] = -np.inf

    def step(owners: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        mask = Grid.of(np.bincount(owners, minlength=len(sources))).mask
        sets = np.zeros((*mask.shape, chosen.shape[1]), bool)
        sets[mask] = chosen
        (log_probs,) = model.run(STEP, sets, *tables)
        return model.fetch(log_probs)[mask]

    found = search_sets(step, certain, decoding.beam, decoding.margin)
    return [
        Searched(target, source, rows[at][kept[at]], found[at], decoding, attributes[at] if attributes.size else None)
        for at, source in enumerate(sources)
    ]


def _is_lone_argument(rows: np.ndarray, target: Spans) -> np.ndarray:
    """[S, C] The candidates that stand for no object. Only ONNX graphs from before 0.8.3 propose any."""
    return (rows[..., 6] == NO_LINK) & np.array([tag.kind == FILLER for tag in target.tags])[rows[..., 2]]
