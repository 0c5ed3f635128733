"""The version of fairseq-setie."""

__version__ = "0.7.0"
