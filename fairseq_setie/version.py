"""The version of fairseq-setie."""

__version__ = "0.6.0"
