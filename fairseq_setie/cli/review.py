"""`setie review`: the texts to label next, or the labels to check again."""

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from .. import formats
from ..errors import SetieError
from ..io.files import STDIN, model_names, name_of
from ..io.spool import Spool
from ..records import Record
from ..report import page
from ..review.choosing import worth_labelling
from ..review.folds import cross_validated
from ..review.suspects import suspects
from ..schema import aligned
from ..scoring import evaluate
from ..scoring.metric import Metric
from ..training.options import TrainOptions
from . import loading, options
from .convert import add_formats, claiming_out, input_format, output_format, read_input
from .report import write_page

if TYPE_CHECKING:
    from ..models.config import ModelConfig

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    loading.add_arguments(parser)
    parser.add_argument("input", type=Path, metavar="FILE", help="text to choose from, or annotated records to check")
    add_formats(parser, "text", [name for name in formats.WRITERS if name != "brat"])
    parser.add_argument("--count", type=options.positive, default=100, metavar="N", help="records (default: 100)")
    group = parser.add_argument_group("for annotated records, of which --out gets an HTML page")
    group.add_argument("--unseen", action="store_true", help="MODEL did not train on them, so it checks them itself")
    group.add_argument(
        "--folds", type=options.positive, default=3, metavar="N", help="or so many new models do (default: 3)"
    )
    group.add_argument("--backbone", metavar="NAME", help="theirs (default: that of MODEL)")
    options.add_table(group, TrainOptions, only=("schema", "epochs", "seed"))


def run(args: argparse.Namespace) -> None:
    with claiming_out(args, *model_names(args.model), args.index, args.reranker, args.schema, args.backbone):
        records = Spool(read_input(args, unannotated=True))
        if args.to or not any(map(_is_annotated, records)):
            _choose(args, Spool(record for record in records if not _is_annotated(record)))
        else:
            _check(args, list(records))


def _is_annotated(record: Record) -> bool:
    """An object with a score is a prediction."""
    return any(item.score is None for item in record.objects)


def _choose(args: argparse.Namespace, records: Spool) -> None:
    if not records:
        raise SetieError(f"{name_of(args.input)}: there is no record without annotations to choose")
    extractor = loading.extractor_for(args)
    found = tqdm(extractor.stream(records, threshold=0), total=len(records), unit=" records", disable=None)
    indices = worth_labelling(found, args.count)
    wanted = set(indices)
    chosen = {index: record for index, record in enumerate(records) if index in wanted}
    formats.write(extractor.stream(chosen[index] for index in indices), args.out, output_format(args))
    logger.info(f"chose {len(indices):,} of {len(records):,} records, the most useful first")


def _check(args: argparse.Namespace, records: list[Record]) -> None:
    if not args.out or options.named_format(args.out):
        raise SetieError(
            f"{name_of(args.input)} is annotated, so the result is a page of likely errors; name it, as in "
            "--out review.html. To choose among its records without objects instead, give --to"
        )
    if input_format(args) in formats.WITH_UNANNOTATED and args.input != STDIN:
        records = list(read_input(args))  # an open task is no text without objects
    extractor = loading.extractor_for(args)
    schema = extractor.config.schema
    gold = list(aligned(records, dict(schema.relations)))
    kinds = sorted({item.kind for record in gold for item in record.objects if item.label in schema.labels(item.kind)})
    if not kinds:
        raise SetieError(f"{name_of(args.input)} has none of the labels of {args.model}")
    if args.unseen:
        predicted = extractor.extract(gold)
    else:
        predicted = cross_validated(
            gold, args.folds, Path(f"{args.out}.work"), args.seed, kinds=kinds, **_recipe(args, extractor.config)
        )
    rule = Metric.for_gold(gold, schema).rule
    ranked = suspects(evaluate(gold, predicted, rule, kinds))
    logger.info(f"the predictions differ from the annotations in {len(ranked):,} of {len(gold):,} records")
    gold, predicted = ([each[index] for index in ranked[: args.count]] for each in (gold, predicted))
    results = evaluate(gold, predicted, rule, kinds)
    write_page(
        page(f"Likely annotation errors in {args.input.name}", predicted, results, kinds, with_scores=False),
        args.out,
    )


def _recipe(args: argparse.Namespace, config: ModelConfig) -> dict[str, Any]:
    """The options with which the folds train models like that of `config`."""
    if args.folds < 2:
        raise SetieError("--folds must be at least 2; if MODEL did not train on these records, give --unseen")
    if not (backbone := args.backbone or config.provenance.backbone):
        raise SetieError(f"{args.model} does not name one backbone on the hub; give --backbone, or --unseen")
    like = {"target": config.target_format, "backbone": backbone, "context": 0}
    return like | {"schema": args.schema, "epochs": args.epochs}
