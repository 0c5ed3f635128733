"""`setie export`"""

import argparse
from pathlib import Path

from ..io.outputs import MODEL, claimed, replacing
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, metavar="CHECKPOINT")
    parser.add_argument("out", type=Path, metavar="MODEL")
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    with claimed(args.out, [args.checkpoint], args.overwrite, MODEL, option="MODEL"):
        from .. import storage

        stored = storage.load(args.checkpoint)
        with replacing(args.out) as folder:
            stored.save(folder)
