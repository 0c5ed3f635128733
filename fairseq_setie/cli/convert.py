"""`setie convert`: rewrite a file in another format."""

import argparse
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, suppress
from itertools import chain
from pathlib import Path
from random import Random

from .. import formats
from ..io.outputs import FolderKind, claimed
from ..records import Record
from ..typos import with_typos
from . import options

_BRAT = FolderKind("brat", marker=None)  # nothing tells the files that were written from those that people annotated


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="FILE_OR_DIR", help="the input, or - for stdin")
    add_formats(parser, "jsonl", formats.WRITERS)
    add = parser.add_argument_group("noise, for evaluation").add_argument
    add("--typos", type=_rate, metavar="RATE", help="misspell this share of the words, and mark those records noisy")
    add("--seed", type=options.seed, default=1, metavar="N", help="of the typos (default: 1)")


def _rate(value: str) -> float:
    with suppress(ValueError):
        if 0 <= float(value) <= 1:
            return float(value)
    raise argparse.ArgumentTypeError(f"expected a number from 0 to 1, such as 0.1, not {value!r}")


def add_formats(parser: argparse.ArgumentParser, default: str, writers: Collection[str]) -> None:
    """The options of a command that reads records and writes records."""
    add = parser.add_argument
    suffixes = ", ".join(options.BY_SUFFIX)
    help = f"one of {', '.join(formats.READERS)} (default: {default}, unless the name ends in {suffixes})"
    add("--format", choices=formats.READERS, metavar="FORMAT", help=help)
    add("--column", metavar="NAME", help="the column of a csv or tsv file, or the field of a task, that holds the text")
    options.add_skip_bad(parser)
    unless = ", unless --out ends in .csv, .tsv or .conll" if "csv" in writers else ""
    add("--to", choices=writers, help=f"the output's format (default: jsonl{unless})")
    folder = "; for brat, a new or empty folder" if "brat" in writers else ""
    add("--out", type=_destination, metavar="PATH", help=f"a file, gzipped if it ends in .gz{folder} (default: stdout)")
    options.add_overwrite(parser)
    parser.set_defaults(usual_format=default)


def _destination(value: str) -> Path | None:
    return None if value == "-" else Path(value)


def claiming_out(args: argparse.Namespace, *inputs: str | Path | None) -> AbstractContextManager[None]:
    """Hold `--out` for a command that reads its input, and these other `inputs`."""
    read = chain(inputs, options.files_read(args.input, _input_format(args)))
    return claimed(args.out, read, args.overwrite, _BRAT if output_format(args) == "brat" else None)


def read_input(args: argparse.Namespace, unannotated: bool = False, annotated: bool = True) -> Iterator[Record]:
    assumed = not (args.format or options.named_format(args.input))
    return formats.read(
        args.input,
        _input_format(args),
        args.column,
        assumed=assumed,
        unannotated=unannotated,
        annotated=annotated,
        skip_bad=args.skip_bad,
    )


def _input_format(args: argparse.Namespace) -> str:
    return args.format or options.named_format(args.input) or args.usual_format


def output_format(args: argparse.Namespace) -> str:
    named = options.named_format(args.out)
    return args.to or (named if named in formats.WRITERS else "jsonl")


def run(args: argparse.Namespace) -> None:
    with claiming_out(args):
        records = read_input(args)
        if args.typos:
            records = with_typos(records, args.typos, Random(args.seed))
        formats.write(records, args.out, output_format(args))
