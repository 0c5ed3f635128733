"""From records to predictions, for validation, `fairseq-generate` and `Extractor` alike."""

from .predict import Decoding, predict

__all__ = ["Decoding", "predict"]
