"""Choosing the objects to return from the sets that the search found."""

from collections.abc import Iterable
from dataclasses import replace

from ..records import Object
from ..schema import Schema
from ..targets.rules import consistent
from .calibration import Calibration
from .marginals import Marginals, Sets, above, emptiness, likeliest, marginals
from .options import Decoding


def choose(windows: Iterable[Sets], calibration: Calibration, decoding: Decoding, schema: Schema) -> list[Object]:
    """The objects to return for the windows of one record, with their scores."""
    chosen = {item: x for sets in windows for item, x in _in_window(sets, calibration, decoding).items()}
    return _scored(chosen, calibration, decoding, schema)


def choose_among(mass: Marginals, calibration: Calibration, decoding: Decoding, schema: Schema) -> list[Object]:
    """As `choose`, from the marginals of a whole record."""
    return _scored(above(mass, _cutoff(calibration, decoding)), calibration, decoding, schema)


def unless_vetoed(sets: Sets, calibration: Calibration, decoding: Decoding) -> Marginals:
    """The marginals of one window, or none if it is too likely to be empty. A threshold lifts that veto."""
    is_vetoed = decoding.threshold is None and emptiness(sets) > calibration.veto
    return {} if is_vetoed else marginals(sets, calibration.temperature)


def _in_window(sets: Sets, calibration: Calibration, decoding: Decoding) -> dict[Object, float]:
    cutoff = _cutoff(calibration, decoding)
    if decoding.best_sequence:
        best = likeliest(sets, marginals(sets, calibration.temperature))
        return {item: x for item, x in best.items() if decoding.threshold is None or x > cutoff}
    return above(unless_vetoed(sets, calibration, decoding), cutoff)


def _cutoff(calibration: Calibration, decoding: Decoding) -> float:
    return calibration.cutoff if decoding.threshold is None else calibration.marginal(decoding.threshold)


def _scored(chosen: dict[Object, float], calibration: Calibration, decoding: Decoding, schema: Schema) -> list[Object]:
    kept = consistent(chosen, schema) if decoding.constrained else chosen
    return [replace(item, score=calibration.score(marginal)) for item, marginal in kept.items()]
