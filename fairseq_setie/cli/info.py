"""`setie info`: print a model's card."""

import argparse

from ..io.files import write_stdout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="an exported folder, a name on the Hugging Face hub, or a checkpoint"
    )


def run(args: argparse.Namespace) -> None:
    from .. import storage
    from ..storage import ensembles, onnx
    from ..storage.card import card

    lineup = ensembles.lineup(args.model, weights=False)
    configs = [*map(storage.read_config, lineup.paths)]
    write_stdout([card(lineup.config(configs), onnx.precision_of(lineup.paths[0]), configs)])
