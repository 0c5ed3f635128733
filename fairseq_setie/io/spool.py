"""Records in a temporary file, so that input is parsed once and can then be iterated often, in little memory."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from ..records import Record
from .files import needing_space


class Spool:
    def __init__(self, records: Iterable[Record]) -> None:
        self._size = 0
        with needing_space(tempfile.gettempdir(), "set TMPDIR to a folder on another disk"):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it has no name, and goes with the spool)
            with ExitStack() as on_failure:
                on_failure.enter_context(self._file)  # or Python would try to write it again, and print a traceback
                for record in records:
                    pickle.dump(record, self._file)
                    self._size += 1
                self._file.flush()
                on_failure.pop_all()

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Record]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._size))
