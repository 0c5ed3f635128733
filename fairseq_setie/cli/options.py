"""Options that several subcommands share."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from ..formats import READERS, brat
from ..records import KINDS

BY_SUFFIX = {".jsonl": "jsonl", ".conll": "conll", ".csv": "csv", ".tsv": "tsv"}


def add_format(parser: argparse.ArgumentParser) -> None:
    help = f"one of {', '.join(READERS)} (default: jsonl, unless the name ends in .conll)"
    parser.add_argument("--format", choices=READERS, metavar="FORMAT", help=help)


def named_format(path: Path | None) -> str | None:
    return BY_SUFFIX.get(Path(path.name.removesuffix(".gz")).suffix.lower()) if path else None


def annotated_format(given: str | None, path: Path) -> str:
    """Of a file that should hold objects, which a table does not."""
    return given or ("conll" if named_format(path) == "conll" else "jsonl")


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


def count(value: str) -> int:
    if not value.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 up, not {value!r}")
    return int(value)


def seed(value: str) -> int:
    if not value.isdecimal() or int(value) >= 2**31:
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 to {2**31 - 1}, not {value!r}")
    return int(value)


def share(value: str) -> float:
    if not 0 <= float(value) < 1:
        raise argparse.ArgumentTypeError(f"expected a number from 0 to below 1, not {value!r}")
    return float(value)


def add_orderings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--orderings", type=positive, default=6, metavar="K", help="of each set, at most (default: 6)")
    parser.add_argument("--nested", action="store_true", help="also reorder an event's arguments, or a head's tails")


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace the output if it exists")


def files_read(path: Path | None, format: str | None) -> Iterator[Path | None]:
    """The files that the records at `path` come from."""
    yield from brat.files(path) if path and format == "brat" else [path]
