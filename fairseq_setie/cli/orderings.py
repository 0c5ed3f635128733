"""`setie orderings`"""

import argparse
import logging
from pathlib import Path

from .. import formats
from ..errors import SetieError
from ..io.files import write_stdout
from ..io.spool import Spool
from ..set_learning.sampling import Sampling
from ..set_learning.spread import summarised
from ..training.options import PrepareOptions
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="an exported folder, or a checkpoint")
    parser.add_argument("gold", type=Path, metavar="GOLD")
    options.add_format(parser)
    options.add_table(parser, PrepareOptions, only=("orderings", "nested"))


def run(args: argparse.Namespace) -> None:
    records = Spool(formats.read(args.gold, options.annotated_format(args.format, args.gold), skip_bad=args.skip_bad))

    from .. import storage
    from ..data.examples import examples_with_ids
    from ..extractor import Extractor

    storage.read_config(args.model)  # which refuses an ensemble
    extractor, sampling = Extractor.load(args.model), Sampling(count=args.orderings, nested=args.nested)
    config, sets = extractor.config, []
    for id, shares in config.kind.ordering_shares(
        extractor.model, config, examples_with_ids(records, config), sampling
    ):
        write_stdout([id + "".join(f"\t{share:.3f}" for share in shares) + "\n"])
        sets.append(shares)
    if not sets:
        raise SetieError(f"{args.gold}: no record has a set with several orderings")
    peaked, even = summarised(sets)
    logging.getLogger(__name__).info(
        f"of {len(sets):,} sets with several orderings, {peaked:.0%} give one of them over 0.7 of the mass, "
        f"and {even:.0%} give each an equal share, within 0.02"
    )
