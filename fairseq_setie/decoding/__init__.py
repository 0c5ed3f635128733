"""From a model's probabilities to sets of objects: search, marginals and calibration."""

from .options import Decoding

__all__ = ["Decoding"]
