"""Choosing the objects to return from the sets that the search found."""

from dataclasses import replace

from ..records import Object
from ..schema import Schema
from ..targets.rules import consistent
from .calibration import Calibration
from .marginals import Sets, above, emptiness, likeliest, marginals
from .options import Decoding


def choose(sets: Sets, calibration: Calibration, decoding: Decoding, schema: Schema) -> list[Object]:
    """The objects to return for one window, with their scores."""
    mass = marginals(sets, calibration.temperature)
    cutoff = calibration.cutoff if decoding.threshold is None else calibration.marginal(decoding.threshold)
    if decoding.best_sequence:
        chosen = {item: x for item, x in likeliest(sets, mass).items() if decoding.threshold is None or x > cutoff}
    else:
        vetoed = decoding.threshold is None and emptiness(sets) > calibration.veto
        chosen = {} if vetoed else above(mass, cutoff)
    kept = consistent(chosen, schema) if decoding.constrained else chosen
    return [replace(item, score=calibration.score(marginal)) for item, marginal in kept.items()]
