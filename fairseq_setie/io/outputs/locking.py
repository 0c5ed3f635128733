"""The lock that lets one run at a time write to a path."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...errors import SetieError
from .atomic import beside


@contextmanager
def locked(path: Path, option: str = "--out") -> Iterator[None]:
    """Be the only writer of the file or folder `path` until the block ends.

    The lock is held on `.NAME.lock`, beside it. The system frees it when the process ends, even by a kill.
    Raises `SetieError` at once if another run holds it. `option` is how the user named the path.
    """
    import filelock  # which a command that writes to stdout need not wait for

    try:
        file = beside(path.resolve(), "lock")
        # Open to all, so that the file of a killed run does not stop another user's.
        lock = filelock.FileLock(file, timeout=0, mode=0o666, thread_local=False)
        file.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise SetieError(f"another run is writing {path}; wait for it, or choose another name for {option}") from None
    except (OSError, RuntimeError, ValueError) as error:  # the last two: a loop of links, and the root folder
        cause = getattr(error, "strerror", None) or error
        raise SetieError(f"{path} cannot be written ({cause}); choose another place for {option}") from None
    try:
        yield
    finally:
        # Deleted while it is held, since filelock accepts no lock on a deleted file. On Windows, release deletes it.
        with suppress(OSError):
            file.unlink()
        lock.release()
