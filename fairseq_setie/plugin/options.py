"""Declaring a field of a config dataclass, of which fairseq makes a flag."""

from dataclasses import field
from typing import Any


def option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})
