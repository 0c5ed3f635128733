"""Stopping one of fairseq's commands with a message that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import SetieError

_OUT_OF_MEMORY = "out of memory", "can't allocate memory"
"""As torch says it of a GPU, and of the CPU."""


@contextmanager
def without_traceback() -> Iterator[None]:
    try:
        yield
    except SetieError as error:
        raise SystemExit(str(error)) from None


@contextmanager
def needing_memory(advice: str) -> Iterator[None]:
    """fairseq would skip a batch that runs out of memory, and so could end a run without having learnt from any."""
    try:
        yield
    except RuntimeError as error:
        if not any(words in str(error) for words in _OUT_OF_MEMORY):
            raise
        raise SystemExit(f"the device ran out of memory; {advice}") from None
