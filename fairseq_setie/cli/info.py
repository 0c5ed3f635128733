"""`setie info`: print a model's card."""

import argparse

from ..io.files import write_stdout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="an exported folder, a name on the Hugging Face hub, or a checkpoint"
    )


def run(args: argparse.Namespace) -> None:
    from ..storage import ensembles, onnx
    from ..storage.card import card

    lineup = ensembles.lineup(args.model, weights=False)
    configs, precisions = lineup.configs(), [*map(onnx.precision_of, lineup.paths)]
    members = list(zip(configs, precisions, strict=True))
    write_stdout([card(lineup.config(configs), precisions[0] if all(precisions) else None, members)])
