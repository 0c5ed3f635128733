"""`setie report`: one HTML page of predictions and, given gold, of their errors."""

import argparse
import logging
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from ..errors import SetieError
from ..formats.writing import write_text
from ..io.outputs import claimed
from ..report import page
from ..scoring import evaluate
from . import options, score

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pred", type=Path, metavar="PRED", help="the records to show, in --pred-format")
    parser.add_argument("--gold", type=Path, metavar="GOLD", help="the annotated file, in --format")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the page, such as report.html")
    options.add_overwrite(parser)
    score.add_scoring(parser)


def run(args: argparse.Namespace) -> None:
    records = chain(options.files_read(args.pred, args.pred_format), options.files_read(args.gold, args.format))
    with claimed(args.out, chain([args.schema], records), args.overwrite):
        _report(args)


def _report(args: argparse.Namespace) -> None:
    if args.gold:
        gold, rule = score.read_gold(args, [args.pred])
        predicted = score.read_predictions(args.pred, args, gold, rule)
        title, results = f"{args.pred.name} against {args.gold.name}", evaluate(gold, predicted, rule, args.kinds)
    else:
        predicted = score.read(args.pred, args.pred_format, args)[0]
        title, results = args.pred.name, []
    write_page(page(title, predicted, results, args.kinds), args.out)


def write_page(pieces: Iterable[str], out: Path) -> None:
    try:
        # A file's name, and so the title, need not be Unicode.
        write_text((piece.encode(errors="replace").decode() for piece in pieces), out)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SetieError(f"{out}: {error.strerror}; choose another place for --out") from None
    logger.info(f"wrote {out}")
