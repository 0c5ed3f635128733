"""The values that options take. Each function parses a word of a command line, or says why it cannot."""

from argparse import ArgumentTypeError
from contextlib import suppress

from ..records import KINDS


def kinds(value: str) -> list[str]:
    """Kinds of object, separated by commas."""
    names = [name.strip() for name in value.split(",")]
    if unknown := [name for name in names if name not in KINDS]:
        raise ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(KINDS)}")
    return names


def positive(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise ArgumentTypeError(f"expected a whole number from 1 up, not {value!r}")
    return int(value)


def count(value: str) -> int:
    if not value.isdecimal():
        raise ArgumentTypeError(f"expected a whole number from 0 up, not {value!r}")
    return int(value)


def seed(value: str) -> int:
    if not value.isdecimal() or int(value) >= 2**31:
        raise ArgumentTypeError(f"expected a whole number from 0 to {2**31 - 1}, not {value!r}")
    return int(value)


def share(value: str) -> float:
    with suppress(ValueError):
        if 0 <= float(value) < 1:
            return float(value)
    raise ArgumentTypeError(f"expected a number from 0 to below 1, not {value!r}")
