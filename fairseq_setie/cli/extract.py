"""`setie extract`: find the objects in each record of a file or a stream."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sized
from itertools import chain, islice
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from .. import formats
from ..io.files import STDIN, model_names
from ..io.spool import Spool
from ..records import Record
from . import loading
from .convert import add_formats, claiming_out, output_format, read_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    loading.add_arguments(parser)
    add("input", type=Path, nargs="?", default=STDIN, metavar="FILE", help="default: standard input")
    add_formats(parser, "text", [name for name in formats.WRITERS if name != "brat"])
    add("--shard", type=_shard, metavar="I/N", help="only the I-th of N equal parts of the input, counted from 1")


def _shard(value: str) -> tuple[int, int]:
    part, _, parts = value.partition("/")
    if not (part.isdecimal() and parts.isdecimal() and 1 <= int(part) <= int(parts)):
        raise argparse.ArgumentTypeError(f"expected a part and the number of parts, as in 1/4, not {value!r}")
    return int(part), int(parts)


def run(args: argparse.Namespace) -> None:
    with claiming_out(args, *model_names(args.model), args.index, args.reranker):
        _extract(args)


def _extract(args: argparse.Namespace) -> None:
    records: Iterable[Record] = read_input(args, unannotated=True)
    if args.input != STDIN or args.shard:
        records = spool = Spool(records)  # so that a malformed line leaves no output
        if args.shard:
            part, parts = args.shard
            records = Spool(islice(spool, len(spool) * (part - 1) // parts, len(spool) * part // parts))

    extractor = loading.extractor_for(args)
    total = len(records) if isinstance(records, Sized) else None
    if args.input == STDIN and sys.stdin.isatty():  # someone is typing, and waits for each answer
        formats.stream(chain.from_iterable(map(extractor.stream, records)), args.out, output_format(args))
        return
    # Results come in bursts, so only the mean rate since the start tells the time left.
    with tqdm(total=total, unit=" records", smoothing=0, disable=None) as bar:
        remaining = iter(records)  # the first goes alone, so that its result need not wait for a whole chunk
        found = chain(extractor.stream(islice(remaining, 1)), extractor.stream(remaining))
        formats.stream(_counted(found, bar), args.out, output_format(args))


def _counted(records: Iterable[Record], bar: tqdm[NoReturn]) -> Iterator[Record]:
    """Count `records` on the bar. If they are printed to the terminal too, the bar is cleared for each."""
    shared = sys.stdout.isatty()
    for record in records:
        if shared:
            bar.clear()
        yield record
        bar.update()
        if shared:
            bar.refresh()
