"""`text`: one input on each line."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import SetieError
from ..io.files import name_of, read_lines
from ..records import MAX_CHARACTERS, Record
from .recognising import likelier_format

_JSON = re.compile(r"""\s*(?:(?:\[\s*)?\{\s*(?:"[^"]*"\s*:|$)|\[\s*$)""")
"""The start of a JSON object or of an array of them."""


def read(path: Path) -> Iterator[Record]:
    """Read a record from each line, even a blank one, so that output and input line up."""
    for number, (_, line) in enumerate(read_lines(path, longest=MAX_CHARACTERS), 1):
        yield Record(str(number), line.removesuffix("\n"))


def read_unless_json(path: Path) -> Iterator[Record]:
    """Like `read`, but refuse input that starts like JSON. It is for when the user named no format."""
    records = read(path)
    for record in records:
        if _JSON.match(record.text):
            format = likelier_format(path, "text") or "jsonl"
            raise SetieError(
                f"{name_of(path)}:{record.id}: this looks like JSON; pass --format {format} to read records, "
                "or --format text to take each line as it stands"
            )
        yield record
        if record.text.strip():
            break
    yield from records
