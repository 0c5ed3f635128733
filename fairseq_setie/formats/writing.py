"""What the writers share: a file that appears whole or not at all."""

import gzip
from collections.abc import Iterable
from pathlib import Path

from ..errors import SetieError
from ..files import replacing, write_stdout


def write_text(pieces: Iterable[str], path: Path | None) -> None:
    """Write to `path`, gzipped if it ends in .gz, or else to stdout. Each piece holds whole records."""
    if path is None:
        write_stdout(pieces)
        return
    if path.exists() and not path.is_file():
        raise SetieError(f"{path}: this format is written to a file, and this is none")
    opener = gzip.open if path.suffix == ".gz" else open
    with replacing(path) as scratch, opener(scratch, "wt", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
