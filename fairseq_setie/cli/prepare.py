"""`setie prepare`"""

import argparse

from ..training.options import PrepareOptions
from ..training.preparing import prepare
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_table(parser, PrepareOptions)


def run(args: argparse.Namespace) -> None:
    prepare(options.from_flags(PrepareOptions, args))
