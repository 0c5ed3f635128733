"""The overwrite rule: an existing output is replaced only with `--overwrite`, and an input never."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from ...errors import SetieError
from ..files import STDIN, name_of
from .atomic import beside, tidy
from .folders import FolderKind, kind_of, own_entries
from .locking import locked

Inputs = Iterable[str | Path | None]


@contextmanager
def claimed(
    path: Path | None, inputs: Inputs, overwrite: bool, kind: FolderKind | None = None, option: str = "--out"
) -> Iterator[None]:
    """Check that this run may write `path`, and be its only writer until the block ends.

    Args:
        path: The output. None is stdout, which like any stream needs no lock and no `overwrite`.
        inputs: The files and folders that the run reads, with `STDIN` for stdin. Entries that are no paths are ignored.
        overwrite: Whether an existing file, or an earlier folder of this kind, may be replaced.
        kind: The kind of folder to be written, or None for a file.
        option: How the user named the path, for messages.

    Raises:
        SetieError: The rule forbids it, or another run is writing there.
    """
    if path is None or (kind is None and is_stream(path)):
        if path:
            check_not_input(path, inputs, option)
        else:
            _check_stdout(inputs)
        yield
        return
    with locked(path, option):
        scratch = beside(path.resolve(), "partial")
        if scratch.exists():  # the user may be reading what a killed run left
            check_not_input(scratch, inputs := list(inputs), option)
        tidy(path)
        check_not_input(path, inputs, option)
        if path.exists():
            _check_replaceable(path, kind, option)
        if not overwrite:
            refuse_existing(path, option)
        yield


def refuse_existing(path: Path, option: str = "--out") -> None:
    if _is_taken(path):
        raise SetieError(f"{path} exists; choose another name for {option}, or pass --overwrite")


def check_not_input(path: Path, inputs: Inputs, option: str = "--out") -> None:
    """Refuse `path` if replacing it would delete a file that is read, under whatever name."""
    replaced = {identity: file for file in _files(path, own_only=True) if (identity := _identity(file))}
    for identity in map(_identity, _input_files(inputs if replaced else ())):
        if identity in replaced:
            raise SetieError(f"{replaced[identity]} is an input of this command; choose another name for {option}")


def _check_stdout(inputs: Inputs) -> None:
    """Refuse a stdout that the shell has sent into a file that is read."""
    if written := _identity(sys.stdout):
        for file in _input_files(inputs):
            if _identity(file) == written:
                raise SetieError(f"{name_of(file)} is both an input and stdout, and `>` empties it; write elsewhere")


def _input_files(inputs: Inputs) -> Iterator[Path]:
    return (file for name in filter(None, inputs) for file in _files(Path(name)))


def is_stream(path: Path) -> bool:
    """Whether `path` is a device, a pipe or an open descriptor such as /dev/stdout, which is never replaced."""
    if path.is_char_device() or path.is_fifo():
        return True
    if not path.exists() or path.is_dir():
        return False
    if path.parent.resolve() == Path("/dev/fd").resolve():
        return not path.is_block_device()
    return path.is_symlink() and is_stream(path.parent / path.readlink())


def _is_taken(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


def _check_replaceable(path: Path, kind: FolderKind | None, option: str) -> None:
    """Raise `SetieError` if `path` may not be replaced even with `--overwrite`."""
    if kind is None:
        fault = None if path.is_file() else "exists, and is not a file"
    elif not path.is_dir() or (_is_taken(path) and kind_of(path) is not kind):
        fault = f"exists, and is no {kind.name}, and so no earlier result of this command"
        if kind.marker is None:
            fault = f"exists, and {kind.name} is written only to a new or empty folder"
    elif path.samefile(Path()):
        raise SetieError(f"{path} is the current folder, which cannot be replaced; run the command from outside it")
    else:
        fault = None if os.access(path, os.W_OK) else "is read-only"
    if fault:
        raise SetieError(f"{path} {fault}; choose another name for {option}")


def _files(path: Path, own_only: bool = False) -> Iterable[Path]:
    """The files that `path` stands for: itself, this project's files in one of its folders, or a folder's entries."""
    with suppress(OSError):  # whoever reads it will say what is wrong
        if path != STDIN and path.is_dir():
            return sorted(own_entries(path) if own_only or kind_of(path) else path.iterdir())
    return [path]


def _identity(file: Path | TextIO) -> tuple[int, int] | None:
    """The device and inode of a file or pipe, which all its names share. None for anything else, such as a terminal."""
    with suppress(OSError, ValueError):
        file = sys.stdin if file == STDIN else file
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode) or stat.S_ISFIFO(status.st_mode):
            return status.st_dev, status.st_ino
    return None
