"""What the writers share: a file that appears whole or not at all."""

import gzip
from collections.abc import Iterable
from pathlib import Path

from ..errors import SetieError
from ..io.files import needing_space, write_stdout
from ..io.outputs import is_stream, replacing


def write_text(pieces: Iterable[str], path: Path | None) -> None:
    """Write to `path`, gzipped if it ends in .gz, or else to stdout. Each piece holds whole records."""
    if path is None:
        write_stdout(pieces)
        return
    opener = gzip.open if path.suffix == ".gz" else open
    if is_stream(path):
        # Appended, since /dev/stdout may stand for a file that holds something already.
        with needing_space(path), opener(path, "at", encoding="utf-8", newline="") as file:
            for piece in pieces:
                file.write(piece)
                file.flush()
        return
    if path.exists() and not path.is_file():
        raise SetieError(f"{path}: this format is written to a file, and this is none")
    with replacing(path) as scratch, opener(scratch, "wt", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
