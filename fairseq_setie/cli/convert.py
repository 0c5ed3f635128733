"""`setie convert`: rewrite a file in another format."""

import argparse
from pathlib import Path

from .. import formats
from .options import add_format


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="FILE_OR_DIR", help="the input, or - for stdin")
    add_format(parser)
    parser.add_argument("--to", choices=formats.WRITERS, default="jsonl", help="(default: jsonl)")
    help = "a file, gzipped if it ends in .gz; for brat, a new or empty folder (default: stdout)"
    parser.add_argument("--out", type=Path, metavar="PATH", help=help)


def run(args: argparse.Namespace) -> None:
    out = None if args.out == Path("-") else args.out
    formats.write(formats.read(args.source, args.format), out, args.to)
