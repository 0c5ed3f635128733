"""`setie report`: one HTML page of predictions and, given gold, of their errors."""

import argparse
import logging
from pathlib import Path

from ..errors import SetieError
from ..files import replacing
from ..report import page
from ..scoring import evaluate
from . import options, score

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pred", type=Path, metavar="PRED", help="the records to show, in --pred-format")
    parser.add_argument("--gold", type=Path, metavar="GOLD", help="the annotated file, in --format")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the page, such as report.html")
    score.add_scoring(parser)


def run(args: argparse.Namespace) -> None:
    _check_out(args)
    if args.gold:
        gold, rule = score.read_gold(args)
        predicted = score.read_predictions(args.pred, args, gold, rule)
        title, results = f"{args.pred.name} against {args.gold.name}", evaluate(gold, predicted, rule, args.kinds)
    else:
        predicted = score.read(args.pred, args.pred_format, args.bio)
        title, results = args.pred.name, []
    try:
        # A file's name, and so the title, need not be Unicode.
        with replacing(args.out) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(page(title, predicted, results, args.kinds))
    except OSError as error:
        raise SetieError(f"{args.out}: {error.strerror}; choose another place for --out") from None
    logger.info(f"wrote {args.out}")


def _check_out(args: argparse.Namespace) -> None:
    """Only a page is ever replaced, which also protects what is read from a folder or through stdin."""
    options.check_not_input(args.out, args.pred, args.gold, args.schema)
    if args.out.exists() and (not args.out.is_file() or args.out.suffix.lower() not in (".html", ".htm")):
        raise SetieError(f"{args.out} exists, and is no HTML file; choose another name for --out")
