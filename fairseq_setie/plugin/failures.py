"""Stopping one of fairseq's commands with a message that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import SetieError

_OUT_OF_MEMORY = "out of memory", "can't allocate memory"
"""The words of torch's error on a GPU, and on the CPU."""


@contextmanager
def without_traceback() -> Iterator[None]:
    """Turn a `SetieError` into an exit with its message, since fairseq's commands would print a traceback."""
    try:
        yield
    except SetieError as error:
        raise SystemExit(str(error)) from None


@contextmanager
def needing_memory(advice: str) -> Iterator[None]:
    """Exit with `advice` if memory runs out. fairseq would skip the batch, and might so skip every one."""
    try:
        yield
    except RuntimeError as error:
        if not any(words in str(error) for words in _OUT_OF_MEMORY):
            raise
        raise SystemExit(f"the device ran out of memory; {advice}") from None
