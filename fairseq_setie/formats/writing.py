"""What the writers share: a file that appears whole or not at all, and the count of lost attributes."""

import gzip
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import SetieError
from ..io.files import needing_space, write_stdout
from ..io.outputs import is_stream, replacing
from ..records import Record
from .faults import FaultCounter


def counting_attributes(records: Iterable[Record], format: str) -> Iterator[Record]:
    """Pass `records` on to the writer of a `format` that holds no attributes, and at the end warn of theirs."""
    lost = FaultCounter(f"attributes left out, since {format} is written without them; jsonl, csv and brat keep them")
    for record in records:
        lost.add(f"record {record.id}", sum(len(item.attributes) for item in record.objects))
        yield record
    lost.warn()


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
