"""Reading text files, and writing results that appear whole or not at all."""

import gzip
import json
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import SetieError

STDIN = Path("-")
DATA_MANIFEST, MODEL_CONFIG = "setie-data.json", "setie-model.json"
"""The files that make a folder prepared data, or an exported model."""


def read_lines(path: Path, newline: str | None = None) -> Iterator[tuple[str, str]]:
    """Each line of a UTF-8 file, gzipped or not, with its end, after its place as `file:line`."""
    name = "<stdin>" if path == STDIN else str(path)
    source = sys.stdin.fileno() if path == STDIN else path
    opener: Any = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(source, "rt", encoding="utf-8-sig", errors="surrogateescape", newline=newline) as lines:
            for number, line in enumerate(lines, 1):
                if not is_unicode(line):
                    raise SetieError(f"{name}:{number}: this is not UTF-8 text; save the file as UTF-8")
                yield f"{name}:{number}", line
    except (OSError, EOFError, zlib.error) as error:
        raise SetieError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def read_text(path: Path, newline: str | None = None) -> str:
    return "".join(line for _, line in read_lines(path, newline))


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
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
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path for a file or folder, which takes the place of `path` only if the block succeeds."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    try:
        yield scratch / "new"
        if path.is_dir() and (scratch / "new").is_dir():
            path.rename(scratch / "old")
        (scratch / "new").replace(path)
    finally:
        shutil.rmtree(scratch)
