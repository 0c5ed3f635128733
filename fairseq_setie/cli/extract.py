"""`setie extract`"""

import argparse
from pathlib import Path

from .. import formats
from ..files import STDIN
from ..spool import Spool
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="an exported folder, or a checkpoint")
    add("file", type=Path, nargs="?", default=STDIN, metavar="FILE", help="default: standard input")
    options.add_format(parser, default="text")
    add("--beam", type=options.positive)
    add("--threshold", type=options.share, help="keep the objects whose score is above this")
    add("--best-sequence", action="store_true", help="keep the objects of the likeliest sequence instead")
    add("--unconstrained", action="store_true", help="decode without the target's grammar")
    add("--device", choices=("cpu", "cuda"), help="default: cuda, if there is one")


def run(args: argparse.Namespace) -> None:
    records = Spool(formats.read(args.file, args.format))  # so that a malformed line leaves no output

    from ..decoding import Decoding
    from ..extractor import Extractor

    given = {name: value for name in ("beam", "threshold") if (value := getattr(args, name)) is not None}
    decoding = Decoding(best_sequence=args.best_sequence, constrained=not args.unconstrained, **given)
    for record in Extractor.load(args.model, args.device, decoding).stream(records):
        print(record.to_json())
