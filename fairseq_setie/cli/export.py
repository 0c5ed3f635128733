"""`setie export`"""

import argparse
from pathlib import Path

from ..errors import SetieError
from ..io.outputs import MODEL, claimed, replacing
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a checkpoint, or a model folder")
    add("out", type=Path, metavar="OUT", help="the folder to write")
    add("--onnx", action="store_true", help="for ONNX Runtime, which runs it without torch")
    add(
        "--precision",
        choices=("fp32", "int8"),
        help="with --onnx: int8 is faster, and changes a little (default: fp32)",
    )
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    if args.precision and not args.onnx:
        raise SetieError("--precision needs --onnx; for any other model, give it to `setie extract`")
    with claimed(args.out, [args.model], args.overwrite, MODEL, option="OUT"):
        from .. import storage
        from ..storage import onnx
        from ..storage.card import card, write_card

        stored, precision = storage.load(args.model), (args.precision or "fp32") if args.onnx else None
        with replacing(args.out) as folder:
            if precision:
                onnx.save(stored, folder, precision)
            else:
                stored.save(folder)
            write_card(card(stored.config, precision), folder, args.out)
