"""`setie retrieve`: fill the context of each record from an index."""

import argparse
import sys
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from .. import formats
from ..errors import SetieError
from ..io.files import STDIN
from ..io.outputs import is_stream
from ..io.spool import Spool
from ..records import Record
from ..retrieval import Retrieval, Retriever
from ..retrieval.resuming import describe_run, journal_for
from ..training.retrieval_options import RetrievalOptions
from . import options
from .convert import add_formats, claiming_out, output_format, read_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("index", metavar="INDEX", help="a folder that `setie index` wrote, or the URL of an OpenSearch index")
    add("input", type=Path, nargs="?", default=STDIN, metavar="FILE", help="default: standard input")
    add_formats(parser, "jsonl", ("jsonl",))
    add("--device", choices=("cpu", "cuda"), help="for the re-ranker (default: cuda, if there is one)")
    add_settings(parser)
    parser.epilog = "With --out, an interrupted run goes on where it stopped when the same command is run again."


def add_settings(parser: argparse.ArgumentParser) -> None:
    options.add_table(parser, RetrievalOptions)


def settings(args: argparse.Namespace, base: Retrieval) -> Retrieval:
    """`base`, with the options that were given."""
    return options.from_flags(RetrievalOptions, args).applied_to(base)


def run(args: argparse.Namespace) -> None:
    if (named := output_format(args)) != "jsonl":
        raise SetieError(f"{args.out}: {named} has no place for context; choose a name that ends in .jsonl for --out")
    with claiming_out(args, args.index, args.reranker):
        _retrieve(args)


def _retrieve(args: argparse.Namespace) -> None:
    records, out = read_input(args), args.out
    retriever = Retriever(args.index, settings(args, Retrieval()), args.device)
    if out is not None and not is_stream(out):
        _write_resuming(Spool(records), retriever, out)
    elif args.input != STDIN:
        spool = Spool(records)  # so that a malformed line leaves no output
        formats.stream(_counted(retriever.retrieve(spool), len(spool), shown=not sys.stdout.isatty()), out)
    elif sys.stdin.isatty():  # someone is typing, and waits for each answer
        formats.stream(chain.from_iterable(retriever.retrieve([record]) for record in records), out)
    else:
        formats.stream(_counted(retriever.retrieve(records), None, shown=not sys.stdout.isatty()), out)


def _write_resuming(records: Spool, retriever: Retriever, out: Path) -> None:
    with journal_for(out, describe_run(records, retriever)) as journal:
        journal.extend(_counted(retriever.retrieve(islice(records, journal.done, None)), len(records) - journal.done))


def _counted(records: Iterable[Record], total: int | None, shown: bool = True) -> Iterable[Record]:
    """`records` with a progress bar. They come in bursts, so the time left follows from the mean rate."""
    return tqdm(records, total=total, unit=" records", smoothing=0, disable=None if shown else True)
