"""`setie convert`: rewrite a file in another format."""

import argparse
from collections.abc import Collection
from pathlib import Path

from .. import formats
from .options import add_format


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="FILE_OR_DIR", help="the input, or - for stdin")
    add_formats(parser, "jsonl", formats.WRITERS)


def add_formats(parser: argparse.ArgumentParser, default: str, writers: Collection[str]) -> None:
    """The options of a command that reads records and writes records."""
    add_format(parser, default=default)
    parser.add_argument("--column", metavar="NAME", help="the column of a csv or tsv file that holds the text")
    parser.add_argument("--to", choices=writers, default="jsonl", help="the output's format (default: jsonl)")
    folder = "; for brat, a new or empty folder" if "brat" in writers else ""
    help = f"a file, gzipped if it ends in .gz{folder} (default: stdout)"
    parser.add_argument("--out", type=_destination, metavar="PATH", help=help)


def _destination(value: str) -> Path | None:
    return None if value == "-" else Path(value)


def run(args: argparse.Namespace) -> None:
    formats.write(formats.read(args.source, args.format, args.column), args.out, args.to)
