"""`setie train`"""

import argparse

from ..training.options import TrainOptions
from ..training.running import train
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_table(parser, TrainOptions)


def run(args: argparse.Namespace) -> None:
    train(options.from_flags(TrainOptions, args))
