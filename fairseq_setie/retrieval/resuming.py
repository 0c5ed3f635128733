"""A journal beside the output of a long retrieval run, from which the run resumes after an interruption."""

import hashlib
import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import SetieError
from ..formats.writing import write_text
from ..io.files import needing_space
from ..records import Record
from .retriever import CHUNK, Retriever

logger = logging.getLogger(__name__)


def describe_run(records: Iterable[Record], retriever: Retriever) -> dict[str, Any]:
    """Everything that the run's output depends on: its input, its index and its settings."""
    digest = hashlib.sha256()
    for record in records:
        digest.update(record.to_json().encode())
    return {"input": digest.hexdigest(), "index": retriever.index.identity} | asdict(retriever.settings)


class Journal:
    """A line that describes the run, then a line for each finished record."""

    def __init__(self, path: Path, file: BinaryIO, run: dict[str, Any]) -> None:
        self._file = file
        header = file.readline()
        self.done, end = 0, file.tell()
        # Only whole chunks count, so that the re-ranker gets the batches of an uninterrupted run.
        for number, line in enumerate(file, 1):
            if number % CHUNK == 0 and line.endswith(b"\n"):
                self.done, end = number, file.tell()
        first = json.dumps(run).encode() + b"\n"
        if not first.startswith(header):  # another run's header; this run's may be cut short by a kill
            changed = _changes(path, header, run)
            if changed and self.done:
                raise SetieError(
                    f"{path} holds {self.done:,} records of a run that differs in: {', '.join(changed)}. "
                    "Repeat that run's command to finish it, or delete this file to start anew"
                )
        file.truncate(end if self.done else 0)
        if self.done:
            logger.info(f"resuming after {self.done:,} records, from {path}")
        else:
            file.write(first)

    def extend(self, records: Iterable[Record]) -> None:
        for record in records:
            self._file.write(record.to_json().encode() + b"\n")
            self.done += 1
            if self.done % CHUNK == 0:
                self._file.flush()
                os.fsync(self._file.fileno())


@contextmanager
def journal_for(out: Path, run: dict[str, Any]) -> Iterator[Journal]:
    """If the block succeeds, the journal's records become `out`. Otherwise they wait for the next run.

    The caller has `claimed` the file `out`, which makes it the journal's only writer too.
    """
    path = out.with_name(f"{out.name}.unfinished")
    with needing_space(path, "move it to another disk"), path.open("a+b") as file:
        file.seek(0)
        yield Journal(path, file, run)
        file.seek(0)
        file.readline()
        write_text(map(bytes.decode, file), out)
    path.unlink()


def _changes(path: Path, header: bytes, run: dict[str, Any]) -> list[str]:
    try:
        earlier = json.loads(header)
        return [name for name, value in run.items() if earlier[name] != value]
    except KeyError, TypeError, ValueError:
        raise SetieError(f"{path} is no journal of this command; move it away, or choose another --out") from None
