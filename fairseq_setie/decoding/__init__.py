"""From records to predictions. Validation, `fairseq-generate` and `Extractor` all call `predict`."""

from .predict import Decoding, predict

__all__ = ["Decoding", "predict"]
