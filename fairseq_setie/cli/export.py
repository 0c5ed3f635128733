"""`setie export`"""

import argparse
from pathlib import Path

from .. import formats
from ..errors import SetieError
from ..io.files import model_names
from ..io.outputs import MODEL, claimed
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a checkpoint or a model folder, or several as A:B for an ensemble")
    add("out", type=Path, metavar="OUT", help="the folder to write")
    add("--onnx", action="store_true", help="for ONNX Runtime, which runs it without torch")
    add(
        "--precision",
        choices=("fp32", "int8"),
        help="with --onnx: int8 is faster, and changes a little (default: fp32)",
    )
    add("--valid", type=Path, metavar="FILE", help="annotated records on which to tune an ensemble's cutoff")
    options.add_format(parser)
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    if args.precision and not args.onnx:
        raise SetieError("--precision needs --onnx; for any other model, give it to `setie extract`")
    format = options.annotated_format(args.format, args.valid)
    inputs = [*model_names(args.model), *options.files_read(args.valid, format)]
    with claimed(args.out, inputs, args.overwrite, MODEL, option="OUT"):
        valid = args.valid and list(formats.read(args.valid, format, skip_bad=args.skip_bad))

        from ..training.exporting import export

        export(args.model, args.out, (args.precision or "fp32") if args.onnx else None, valid)
