"""`setie retrieve`: fill the context of each record from an index."""

import argparse
import sys
from collections.abc import Iterable
from dataclasses import fields, replace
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
from ..retrieval.settings import PRESELECTIONS
from . import options
from .convert import add_formats, claiming_out, output_format, read_source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("index", metavar="INDEX", help="a folder that `setie index` wrote, or the URL of an OpenSearch index")
    add("source", type=Path, nargs="?", default=STDIN, metavar="FILE", help="default: standard input")
    add_formats(parser, "jsonl", ("jsonl",))
    add("--device", choices=("cpu", "cuda"), help="for the re-ranker (default: cuda, if there is one)")
    add_settings(parser)
    parser.epilog = "With --out, an interrupted run goes on where it stopped when the same command is run again."


def add_settings(parser: argparse.ArgumentParser) -> None:
    """An option for each field of `Retrieval`. Those that are not given are None."""
    add, usual = parser.add_argument_group("retrieval").add_argument, Retrieval()
    for flag, meaning, default in (
        ("--documents", "found by BM25 for each record", usual.documents),
        ("--passages", "kept as its context", usual.passages),
        ("--candidates", "passages that are re-ranked", usual.candidates),
        ("--passage-words", "the length of a passage", usual.passage_words),
    ):
        add(flag, type=options.positive, metavar="N", help=f"{meaning} (default: {default})")
    add("--preselect", choices=PRESELECTIONS, help=f"how the candidates are chosen (default: {usual.preselect})")
    add("--sample-seed", type=options.seed, metavar="N", help=f"for --preselect sample (default: {usual.sample_seed})")
    add("--reranker", metavar="NAME|none", help=f"a cross-encoder or a monoT5 (default: {usual.reranker})")
    add("--titles", action=argparse.BooleanOptionalAction, help="put first the documents whose title is in the text")
    add("--spelling", action=argparse.BooleanOptionalAction, help="match terms and titles in spite of a typo")


def settings(args: argparse.Namespace, base: Retrieval) -> Retrieval:
    """`base`, with the options that were given."""
    given = {field.name: value for field in fields(base) if (value := getattr(args, field.name)) is not None}
    if given.get("reranker", "").lower() == "none":
        given["reranker"] = None
    return replace(base, **given)


def run(args: argparse.Namespace) -> None:
    if (named := output_format(args)) != "jsonl":
        raise SetieError(f"{args.out}: {named} has no place for context; choose a name that ends in .jsonl for --out")
    with claiming_out(args, args.index, args.reranker):
        _retrieve(args)


def _retrieve(args: argparse.Namespace) -> None:
    records, out = read_source(args), args.out
    retriever = Retriever(args.index, settings(args, Retrieval()), args.device)
    if out is not None and not is_stream(out):
        _write_resuming(Spool(records), retriever, out)
    elif args.source != STDIN:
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
    """Results come in bursts, so only the mean rate since the start tells the time left."""
    return tqdm(records, total=total, unit=" records", smoothing=0, disable=None if shown else True)
