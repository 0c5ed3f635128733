"""Replacing or removing a result so that no data is lost if the process is killed at any step.

The new result is written as `.NAME.partial`. An old folder is renamed to `.NAME.replaced`, and is deleted once the
user's own files have moved from it into the new one.
"""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...errors import SetieError
from ..files import needing_space
from .folders import is_real_folder, own_entries


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path for a file or folder, which takes the place of `path` only if the block succeeds.

    What is replaced keeps its mode, and a folder keeps all that this project did not write. Whether `path` may be
    replaced at all is for `claimed` to decide.
    """
    with scratch_for(path) as scratch:
        if path.is_file():
            scratch.touch(0o600)  # the old file may be private
        yield scratch
        replace(path, scratch)


@contextmanager
def scratch_for(path: Path) -> Iterator[Path]:
    """The first half of `replacing`: a scratch path, which is cleared away unless the block calls `replace`."""
    path = path.resolve()
    tidy(path)
    with needing_space(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield beside(path, "partial")
        finally:
            tidy(path)


def replace(path: Path, scratch: Path) -> None:
    """The second half of `replacing`, for the block of `scratch_for`."""
    path = path.resolve()
    _copy_permissions(path, scratch)
    if path.is_dir() and scratch.is_dir():
        for entry, place in _users_entries(path, scratch, own_entries(path)):
            if os.path.lexists(place):
                raise SetieError(f"{entry} is in the way of the result, and no part of one; move it elsewhere")
        path.rename(beside(path, "replaced"))
    scratch.replace(path)


def remove(folder: Path) -> None:
    """Atomically delete what this project wrote in `folder`, and the folder too if it holds nothing else."""
    folder = folder.resolve()
    scratch = beside(folder, "partial")
    if any(_users_entries(folder, scratch, own_entries(folder))):
        with replacing(folder) as empty:
            empty.mkdir()
    else:
        shutil.rmtree(folder.rename(scratch))


def tidy(path: Path) -> None:
    """Finish or undo an interrupted `replacing` or `remove` of `path`, and delete its scratch files."""
    path = path.resolve()
    scratch, old = beside(path, "partial"), beside(path, "replaced")
    if is_real_folder(scratch):
        shutil.rmtree(scratch)
    elif os.path.lexists(scratch):
        scratch.unlink()
    if old.is_dir() and path.exists():
        for entry, place in _users_entries(old, path, own_entries(old)):
            if os.path.lexists(place):
                raise SetieError(f"{entry} cannot go back to {place}, which exists; move one of them elsewhere")
            place.parent.mkdir(parents=True, exist_ok=True)
            entry.rename(place)
        shutil.rmtree(old.rename(scratch))
    elif old.is_dir():  # stopped between the two renames
        old.rename(path)


def beside(path: Path, state: str) -> Path:
    return path.with_name(f".{path.name}.{state}")


def _users_entries(old: Path, new: Path, own: Collection[Path]) -> Iterator[tuple[Path, Path]]:
    """Each file or folder in `old` that is not among `own`, with its place in `new`."""
    for entry in sorted(old.iterdir()):
        place = new / entry.name
        if is_real_folder(entry) and (entry in own or is_real_folder(place)):
            yield from _users_entries(entry, place, own)
        elif entry not in own:
            yield entry, place


def _copy_permissions(old: Path, new: Path) -> None:
    if not old.exists() or old.is_dir() != new.is_dir():
        return
    if new.is_dir():
        for entry in new.iterdir():
            _copy_permissions(old / entry.name, entry)
    status = old.stat()
    if hasattr(os, "chown"):  # Windows has no owners of this kind
        for owner in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(OSError):  # only root may give a file away
                os.chown(new, *owner)
    with suppress(PermissionError):  # some file systems have no modes
        shutil.copymode(old, new)
