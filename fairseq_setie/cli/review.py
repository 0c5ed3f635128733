"""`setie review`: the texts to label next, or the labels to check again."""

import argparse
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from .. import formats
from ..errors import SetieError
from ..extractor import Extractor
from ..io.files import model_names, name_of
from ..io.spool import Spool
from ..records import Record
from ..report import page
from ..review.choosing import worth_labelling
from ..review.folds import FOLDS, cross_validated
from ..review.suspects import suspects
from ..schema import aligned
from ..scoring import evaluate
from ..scoring.metric import Metric
from ..storage.ensembles import lineup
from ..training.options import TrainOptions
from . import loading, options
from .convert import add_formats, claiming_out, output_format, read_input
from .report import write_page

logger = logging.getLogger(__name__)

_OF_FOLDS = "folds", "backbone", "schema", "epochs"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    loading.add_arguments(parser)
    parser.add_argument("input", type=Path, metavar="FILE", help="text to choose from, or annotated records to check")
    add_formats(parser, "text", [name for name in formats.WRITERS if name != "brat"])
    parser.add_argument(
        "--count", type=options.positive, default=100, metavar="N", help="the most records to list (default: 100)"
    )
    group = parser.add_argument_group("finding annotation errors, which an --out that ends in .html asks for")
    add = group.add_argument
    add("--unseen", action="store_true", help="MODEL did not train on these records, so it can check them itself")
    add(
        "--folds",
        type=options.positive,
        metavar="N",
        help=f"or else train this many models to check them (default: {FOLDS})",
    )
    add("--backbone", metavar="NAME", help="the backbone of those models (default: that of MODEL)")
    options.add_table(group, TrainOptions, only=("schema", "epochs", "seed"))


def run(args: argparse.Namespace) -> None:
    is_page = args.out and args.out.suffix.lower() in (".html", ".htm")
    if not is_page:
        _refuse(args, ["unseen", *_OF_FOLDS], "belongs to finding annotation errors; give --out review.html")
    else:
        _refuse(args, ["to"], "has no effect on a page of annotation errors")
        if args.unseen:
            _refuse(args, _OF_FOLDS, "has no effect with --unseen, which trains no model")
        else:
            _refuse(args, ["index"], "needs --unseen, since the models of the folds read no context")
    with claiming_out(args, *model_names(args.model), args.index, args.reranker, args.schema, args.backbone):
        (_check if is_page else _choose)(args)


def _refuse(args: argparse.Namespace, names: Sequence[str], cause: str) -> None:
    if given := [name for name in names if getattr(args, name)]:
        raise SetieError(f"--{given[0]} {cause}")


def _choose(args: argparse.Namespace) -> None:
    if not (records := Spool(read_input(args, unannotated=True, annotated=False))):
        raise SetieError(
            f"{name_of(args.input)}: there is no record without annotations to choose; "
            "to look for errors in annotated ones, give --out review.html"
        )
    extractor = loading.extractor_for(args)
    found = tqdm(extractor.stream(records, threshold=0), total=len(records), unit=" records", disable=None)
    indices = worth_labelling(found, args.count)
    wanted = set(indices)
    chosen = {index: record for index, record in enumerate(records) if index in wanted}
    formats.write(extractor.stream(chosen[index] for index in indices), args.out, output_format(args))
    logger.info(f"chose {len(indices):,} of the {len(records):,} records without annotations, the most useful first")


def _check(args: argparse.Namespace) -> None:
    records = [  # corrected predictions keep their scores
        replace(record, objects=tuple(replace(item, score=None) for item in record.objects))
        for record in read_input(args)
    ]
    models = lineup(args.model, weights=args.unseen)
    schema = models.config(configs := models.configs()).schema
    gold = list(aligned(records, dict(schema.relations)))
    kinds = sorted({item.kind for record in gold for item in record.objects if item.label in schema.labels(item.kind)})
    if not kinds:
        raise SetieError(f"{name_of(args.input)} has no annotation with a label of {args.model}; check --format")
    if args.unseen:
        predicted = loading.extractor_for(args).extract(gold)
    else:
        predicted = _by_folds(args, gold, kinds, configs[0].target_format, configs[0].provenance.backbone)
    scored = partial(evaluate, rule=Metric.for_gold(gold, schema).rule, kinds=kinds)
    ranked = suspects(scored(gold, predicted))
    logger.info(f"the predictions differ from the annotations in {len(ranked):,} of {len(gold):,} records")
    gold, predicted = ([each[index] for index in ranked[: args.count]] for each in (gold, predicted))
    title = f"Likely annotation errors in {Path(name_of(args.input)).name}"
    write_page(page(title, predicted, scored(gold, predicted), kinds, with_scores=False), args.out)


def _by_folds(
    args: argparse.Namespace, gold: list[Record], kinds: list[str], target: str, backbone: str | None
) -> list[Record]:
    if args.folds == 1:
        raise SetieError("--folds must be at least 2; if MODEL did not train on these records, give --unseen")
    if not (backbone := args.backbone or backbone):
        raise SetieError(f"{args.model} does not name a backbone on the hub; give --backbone, or --unseen")
    recipe = {"target": target, "backbone": backbone, "kinds": kinds, "schema": args.schema, "epochs": args.epochs}
    load = partial(Extractor.load, device=args.device, **loading.settings(args))
    return cross_validated(
        gold, args.folds or FOLDS, Path(f"{args.out}.work"), load, seed=args.seed, context=0, **recipe
    )
