"""What the readers share: walking a file, and saying where it went wrong."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..errors import located
from ..files import read_lines
from ..records import Record


def parse_lines(path: Path, parse: Callable[[str, str], Record]) -> Iterator[Record]:
    """`parse(line, id)` for each line that is not blank. The id counts those lines from 1."""
    lines = ((place, line.strip()) for place, line in read_lines(path) if line.strip())
    for number, (place, line) in enumerate(lines, 1):
        with located(place):
            record = parse(line, str(number))
        yield record


def json_object(line: str) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"invalid JSON at column {error.colno}: {error.msg}; is the format right?") from None
    if not isinstance(value, dict):
        raise ValueError("expected one JSON object on each line; is the format right?")
    return value
