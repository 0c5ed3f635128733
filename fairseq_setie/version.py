"""The version of fairseq-setie."""

__version__ = "0.8.4"
