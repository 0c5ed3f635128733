"""`setie extract`: find the objects in each record of a file or a stream."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sized
from itertools import chain, islice
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from .. import formats
from ..errors import SetieError
from ..io.files import STDIN
from ..io.spool import Spool
from ..records import Record
from ..retrieval import Retriever
from . import options, retrieve
from .convert import add_formats, claiming_out, output_format, read_input

_SETTINGS = "beam", "threshold", "best_sequence", "constrained", "precision"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="an exported folder, a name on the Hugging Face hub, or a checkpoint")
    add("input", type=Path, nargs="?", default=STDIN, metavar="FILE", help="default: standard input")
    add_formats(parser, "text", [name for name in formats.WRITERS if name != "brat"])
    add("--beam", type=options.positive, help="hypotheses kept while decoding (default: 8)")
    add("--threshold", type=options.share, help="keep the objects whose score is above this (default: the model's)")
    add("--best-sequence", action="store_true", default=None, help="keep the objects of the likeliest sequence instead")
    add(
        "--unconstrained",
        dest="constrained",
        action="store_false",
        default=None,
        help="ignore grammar and schema rules",
    )
    add("--precision", choices=("fp32", "bf16", "int8"), help="less is faster, and changes a little (default: fp32)")
    add("--device", choices=("cpu", "cuda"), help="default: cuda, if there is one")
    add("--shard", type=_shard, metavar="I/N", help="only the I-th of N equal parts of the input, counted from 1")
    add("--index", help="for a model that reads context: retrieve it from here, by default as training did")
    retrieve.add_settings(parser)


def _shard(value: str) -> tuple[int, int]:
    part, _, parts = value.partition("/")
    if not (part.isdecimal() and parts.isdecimal() and 1 <= int(part) <= int(parts)):
        raise argparse.ArgumentTypeError(f"expected a part and the number of parts, as in 1/4, not {value!r}")
    return int(part), int(parts)


def run(args: argparse.Namespace) -> None:
    with claiming_out(args, args.model, args.index, args.reranker):
        _extract(args)


def _extract(args: argparse.Namespace) -> None:
    records: Iterable[Record] = read_input(args, unannotated=True)
    if args.input != STDIN or args.shard:
        records = spool = Spool(records)  # so that a malformed line leaves no output
        if args.shard:
            part, parts = args.shard
            records = Spool(islice(spool, len(spool) * (part - 1) // parts, len(spool) * part // parts))

    from ..extractor import Extractor

    settings = {name: value for name in _SETTINGS if (value := getattr(args, name)) is not None}
    extractor = Extractor.load(args.model, args.device, **settings)
    retrieval = retrieve.settings(args, extractor.config.retrieval)
    if args.index:
        retriever = Retriever(args.index, retrieval, args.device)
        extractor = Extractor(extractor.model, extractor.config, extractor.decoding, retriever)
    elif retrieval != extractor.config.retrieval:
        raise SetieError("the options of retrieval need an --index to retrieve from")
    total = len(records) if isinstance(records, Sized) else None
    if args.input == STDIN and sys.stdin.isatty():  # someone is typing, and waits for each answer
        formats.stream(chain.from_iterable(map(extractor.stream, records)), args.out, output_format(args))
        return
    # Results come in bursts, so only the mean rate since the start tells the time left.
    with tqdm(total=total, unit=" records", smoothing=0, disable=None) as bar:
        formats.stream(_counted(extractor.stream(records), bar), args.out, output_format(args))


def _counted(records: Iterable[Record], bar: "tqdm[NoReturn]") -> Iterator[Record]:
    """Count `records` on the bar. If they are printed to the terminal too, the bar is cleared for each."""
    shared = sys.stdout.isatty()
    for record in records:
        if shared:
            bar.clear()
        yield record
        bar.update()
        if shared:
            bar.refresh()
