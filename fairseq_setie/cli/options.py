"""Options that several subcommands share."""

import argparse

from ..formats import READERS
from ..records import KINDS


def add_format(parser: argparse.ArgumentParser, flag: str = "--format", default: str = "jsonl") -> None:
    help = f"one of {', '.join(READERS)} (default: {default})"
    parser.add_argument(flag, choices=READERS, default=default, metavar="FORMAT", help=help)


def kinds(value: str) -> list[str]:
    """The type of `--kinds`: names separated by commas."""
    names = [name.strip() for name in value.split(",")]
    if unknown := [name for name in names if name not in KINDS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(KINDS)}")
    return names


def positive(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not {value!r}")
    return int(value)
