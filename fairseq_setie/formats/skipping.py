"""How a reader reports a bad record and goes on to the next, so that one run can list them all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..errors import SetieError
from ..records import Record

_report: ContextVar[Callable[[SetieError], None]] = ContextVar("report")


@contextmanager
def skippable() -> Iterator[None]:
    """Surrounds the reading of one record. Under `reporting`, a `SetieError` ends only this block."""
    try:
        yield
    except SetieError as error:
        if (report := _report.get(None)) is None:
            raise
        report(error)


def reporting(records: Iterator[Record], report: Callable[[SetieError], None]) -> Iterator[Record]:
    """Pass on a reader's `records`, and call `report` with the fault of each one that it skips."""
    while True:
        token = _report.set(report)  # for one step only, since the caller may read another file in between
        try:
            record = next(records, None)
        finally:
            _report.reset(token)
        if record is None:
            return
        yield record
