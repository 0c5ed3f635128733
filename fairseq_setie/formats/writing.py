"""What the writers share: output that appears whole or not at all."""

import gzip
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

from ..errors import SetieError
from ..files import replacing


def write_lines(lines: Iterable[str], path: Path | None) -> None:
    """Write to `path`, gzipped if it ends in .gz, or else to stdout."""
    ended = (f"{line}\n" for line in lines)
    if path is None:
        with TemporaryFile("w+", encoding="utf-8", newline="") as spool:
            spool.writelines(ended)
            spool.seek(0)
            sys.stdout.writelines(spool)
        return
    if path.exists() and not path.is_file():
        raise SetieError(f"{path}: this format is written to a file, and this is none")
    opener = gzip.open if path.suffix == ".gz" else open
    with replacing(path) as scratch, opener(scratch, "wt", encoding="utf-8", newline="") as file:
        file.writelines(ended)
