"""`setie info`: print a model's card."""

import argparse

from ..io.files import write_stdout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="an exported folder, a name on the Hugging Face hub, or a checkpoint"
    )


def run(args: argparse.Namespace) -> None:
    from .. import storage
    from ..storage import onnx
    from ..storage.card import card

    path = storage.find(args.model, weights=False)
    write_stdout([card(storage.read_config(path), onnx.precision_of(path))])
