"""What becomes of a file's faults: they are listed in one message, or skipped, or blamed on the wrong format."""

import logging
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ..errors import SetieError
from ..io.files import STDIN, name_of
from ..records import Record
from .recognising import likelier_format
from .skipping import reporting
from .trimming import trimmed

logger = logging.getLogger(__name__)

LISTED = 20
"""The most faults that one message lists."""


class Screening:
    """One pass over the records of `source`, which is a path or the name of records in memory.

    `format` is the one in which it is read, or None if no other should be suggested. `flag` is how the user names it.
    """

    def __init__(
        self, source: Path | str, format: str | None = None, skip_bad: bool = False, flag: str = "--format"
    ) -> None:
        self._source, self._format, self._skip_bad, self._flag = source, format, skip_bad, flag
        self._name = name_of(source) if isinstance(source, Path) else source
        self._faults: list[str] = []
        self._has_objects = False
        self.good = self.bad = 0

    def sound(self, records: Iterator[Record]) -> Iterator[Record]:
        """The good ones of a reader's `records`, trimmed. Without `skip_bad`, none is passed on after a fault."""
        try:
            for record in reporting(trimmed(records, self._name), self._note):
                self.good += 1
                self._has_objects = self._has_objects or bool(record.objects)
                if self._skip_bad or not self.bad:
                    yield record
        except SetieError as error:  # the reader cannot go on
            hint = "" if self._hint in str(error) else f"\n{self._name}: this looks like another format; {self._hint}"
            raise SetieError("\n".join([*self._listing, f"{error}{hint}"])) from None
        self._conclude()

    def _note(self, fault: SetieError) -> None:
        if self._hint or (self._source == STDIN and not self._skip_bad):  # stdin may never end
            raise fault
        self.bad += 1
        if self.bad <= LISTED:
            self._faults.append(str(fault))

    def _conclude(self) -> None:
        lines, share = self._listing, f"{self.bad:,} of {self.good + self.bad:,}"
        if not self.bad:
            if self._hint:
                logger.warning(f"{self._name}: no object was read, and this looks like another format; {self._hint}")
        elif self._skip_bad and self.good:
            logger.warning("\n".join([*lines, f"{self._name}: bad records skipped: {share}"]))
        else:
            way_out = "correct them, or pass --skip-bad to go on without them" if self.good else "is the format right?"
            summary = [f"{self._name}: {share} records are bad; {way_out}"] if self.good or self.bad > 1 else []
            raise SetieError("\n".join(lines + summary))

    @property
    def _listing(self) -> list[str]:
        return self._faults + ([f"and {self.bad - LISTED:,} more"] if self.bad > LISTED else [])

    @property
    def _hint(self) -> str:
        """The way out, if no object has been read and the file plainly has another format."""
        return f"pass {self._flag} {self._likelier}" if not self._has_objects and self._likelier else ""

    @cached_property
    def _likelier(self) -> str | None:
        return likelier_format(self._source, self._format) if isinstance(self._source, Path) and self._format else None
