"""Reading text files, and reporting what goes wrong in writing them."""

import errno
import gzip
import json
import os
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import SetieError, located
from ..records import MAX_CHARACTERS
from .nesting import check_nesting

STDIN = Path("-")
DATA_MANIFEST, MODEL_CONFIG, INDEX_MANIFEST = "setie-data.json", "setie-model.json", "setie-index.json"
"""The files that make a folder prepared data, an exported model, or an index."""
MODEL_CARD = "README.md"

LONGEST_RECORD = 32 * MAX_CHARACTERS
"""The most characters that one record may take up in a file, with its escapes, offsets and other fields."""

Placed = Iterable[tuple[str, str]]
"""Pairs of a place, as `file:line`, and the text that stands there."""

Models = str | Path | Sequence[str | Path]
"""The name of a model, or those of an ensemble's members."""
MAX_MEMBERS = 100


def model_names(models: Models) -> list[str | Path]:
    """A string that is no path may name several, as `a:b`. On Windows the separator is a semicolon, as in fairseq."""
    if isinstance(models, str) and not os.path.lexists(models):
        names: list[str | Path] = [*models.split(os.pathsep)]
    else:
        names = [models] if isinstance(models, str | os.PathLike) else [*models]
    if not all(names) or not 0 < len(names) <= MAX_MEMBERS:
        raise SetieError(f"expected from 1 to {MAX_MEMBERS} models, each with a name, not {models!r:.60}")
    return names


def name_of(path: Path) -> str:
    return "<stdin>" if path == STDIN else str(path)


def too_long(place: str, longest: int = LONGEST_RECORD) -> SetieError:
    return SetieError(
        f"{place}: this record runs on for over {longest:,} characters of the file, "
        f"and its text may hold at most {MAX_CHARACTERS:,}; split it into several"
    )


def read_lines(path: Path, newline: str | None = None, longest: int = LONGEST_RECORD) -> Iterator[tuple[str, str]]:
    """Yield (`file:line`, line) for each line of a UTF-8 file, gzipped or not. Lines keep their ends."""
    return whole_lines(read_pieces(path, newline, longest), longest)


def whole_lines(pieces: Placed, longest: int = LONGEST_RECORD) -> Iterator[tuple[str, str]]:
    """Pass on the output of `read_pieces`, and raise `SetieError` at a line of over `longest` characters."""
    for place, piece in pieces:
        if len(piece.removesuffix("\n")) > longest:
            raise too_long(place, longest)
        yield place, piece


def read_pieces(path: Path, newline: str | None = None, longest: int = LONGEST_RECORD) -> Iterator[tuple[str, str]]:
    """As `read_lines`, but a line of over `longest` characters comes in several pieces."""
    name, number = name_of(path), 1
    handle = sys.stdin.fileno() if path == STDIN else path
    opener: Any = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(handle, "rt", encoding="utf-8-sig", errors="surrogateescape", newline=newline) as file:
            for piece in iter(partial(file.readline, longest + 1), ""):
                if not is_unicode(piece):
                    raise SetieError(f"{name}:{number}: this is not UTF-8 text; save the file as UTF-8")
                yield f"{name}:{number}", piece
                number += piece.endswith(("\n", "\r"))
    except IsADirectoryError:
        raise SetieError(f"{name} is a folder, which only the formats brat, tokens, text and paragraphs read") from None
    except (OSError, EOFError, zlib.error) as error:
        raise SetieError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def read_text(path: Path, newline: str | None = None) -> str:
    return "".join(line for _, line in read_lines(path, newline))


def read_json(path: Path) -> Any:
    text = read_text(path)
    with located(str(path)):
        check_nesting(text)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise SetieError(f"{path}:{error.lineno}: invalid JSON: {error.msg}") from None


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def is_unicode(text: str) -> bool:
    """False for text with lone surrogates, which stand for undecodable bytes and cannot be written."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


@contextmanager
def needing_space(place: str | Path, other_way: str = "write elsewhere") -> Iterator[None]:
    """Turn a full disk into a `SetieError` that names `place`, and suggests `other_way`."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise SetieError(f"{place}: {error.strerror}; free some space, or {other_way}") from None


def write_stdout(pieces: Iterable[str]) -> None:
    """Print and flush each piece as soon as it is produced."""
    for piece in pieces:
        with needing_space("<stdout>"):
            try:
                print(piece, end="", flush=True)
            except OSError as error:
                if not isinstance(error, BrokenPipeError):
                    with suppress(OSError):
                        sys.stdout.close()  # or Python would try again at exit, and add a message of its own
                raise
