"""fairseq makes a flag of each field of a configuration."""

from dataclasses import field
from typing import Any


def option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})
