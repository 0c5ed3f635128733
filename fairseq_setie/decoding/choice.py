"""Choosing the objects to return from the sets that the search found."""

from collections.abc import Iterable
from dataclasses import replace

from ..records import Object
from ..schema import Schema
from ..targets.rules import consistent
from .calibration import Calibration
from .marginals import Sets, above, emptiness, likeliest, marginals
from .options import Decoding


def choose(windows: Iterable[Sets], calibration: Calibration, decoding: Decoding, schema: Schema) -> list[Object]:
    """The objects to return for the windows of one record, with their scores."""
    chosen = {item: x for sets in windows for item, x in _in_window(sets, calibration, decoding).items()}
    kept = consistent(chosen, schema) if decoding.constrained else chosen
    return [replace(item, score=calibration.score(marginal)) for item, marginal in kept.items()]


def _in_window(sets: Sets, calibration: Calibration, decoding: Decoding) -> dict[Object, float]:
    mass = marginals(sets, calibration.temperature)
    cutoff = calibration.cutoff if decoding.threshold is None else calibration.marginal(decoding.threshold)
    if decoding.best_sequence:
        return {item: x for item, x in likeliest(sets, mass).items() if decoding.threshold is None or x > cutoff}
    is_vetoed = decoding.threshold is None and emptiness(sets) > calibration.veto
    return {} if is_vetoed else above(mass, cutoff)
