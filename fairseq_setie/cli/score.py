"""`setie score`: precision, recall and F1 of a file of predictions."""

import argparse
import json
import logging
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from .. import formats
from ..data.spellings import symmetric_labels
from ..errors import SetieError, located
from ..formats import conll, dygie, tags
from ..formats.schema_file import read_schema
from ..formats.screening import Screening
from ..io.files import write_stdout
from ..records import ENTITY, RELATION, Record
from ..schema import aligned
from ..scoring import MULTICONER, CoarseClasses, Result, Rule, check_paired, evaluate
from ..scoring.measures import MEASURES, measures_of, objects_of
from ..scoring.pairing import paired_by_text
from ..scoring.rule import attribute_names, lack_offsets
from ..scoring.runs import OverRuns, over_runs
from ..scoring.spelling import case_clashes
from ..scoring.table import table
from . import options

logger = logging.getLogger(__name__)

TAGS = "tags"
"""The format of predictions that hold no text, and so are read along with gold."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", type=Path, metavar="GOLD", help="the annotated file, in --format")
    help = "a record for each of those, in --pred-format; several files, such as one for each seed, are averaged"
    parser.add_argument("pred", type=Path, nargs="+", metavar="PRED", help=help)
    add_scoring(parser)
    parser.add_argument("--macro", action="store_true", help="add the mean over labels")
    parser.add_argument("--coarse", action="store_true", help="also score entities by MultiCoNER's six coarse classes")
    parser.add_argument("--coarse-map", type=Path, metavar="FILE", help='or by your own: {"PER": ["Artist", …], …}')
    parser.add_argument("--json", action="store_true", help="print one JSON object in place of the table")

    add = parser.add_argument_group("statistics").add_argument
    add("--bootstrap", action="store_true", help="add confidence intervals")
    add(
        "--compare",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="PRED2",
        help="test against other predictions",
    )
    add("--samples", type=options.positive, default=1000, metavar="N", help="resamplings (default: 1000)")
    add("--seed", type=int, default=1, metavar="N", help="their seed (default: 1)")


def add_scoring(parser: argparse.ArgumentParser) -> None:
    """The options that decide what is a hit, which `setie report` shares."""
    options.add_format(parser)
    choices, help = [*formats.READERS, TAGS], f"one of those, or {TAGS}: a tag for each word of gold (the same default)"
    parser.add_argument("--pred-format", choices=choices, metavar="FORMAT", help=help)
    parser.add_argument("--kinds", type=options.kinds, help="only these, such as relation,entity")

    add = parser.add_argument_group("the rule").add_argument
    add("--match", choices=["offsets", "strings"], help="(default: offsets, if gold has them all)")
    add("--types", choices=["strict", "boundaries"], default="strict", help="boundaries ignores entity types")
    add("--ignore-attributes", action="store_true", help="compare objects without their attributes")
    add("--multiset", action="store_true", help="count repeated entities and relations each time")
    add("--symmetric", type=_labels, default=[], metavar="LABELS", help="relations without a direction: A,B")
    add("--schema", type=Path, metavar="FILE", help="take such relations from a schema or a SpERT types file")
    add(
        "--bio",
        choices=["conlleval", "strict"],
        default="conlleval",
        help="how to read ill-formed conll tags",
    )


def run(args: argparse.Namespace) -> None:
    gold, rule = read_gold(args, args.pred)
    if args.compare and (len(args.pred) == 1) != (len(args.compare) == 1):
        raise SetieError("--compare takes one file against one, or several against several; one run has no deviation")
    if args.bootstrap and args.pred[1:]:
        raise SetieError("--bootstrap takes one file of predictions; several get the deviation between them")
    if args.pred[1:]:
        _check_runs(args, gold)
    files = {path: read_predictions(path, args, gold, rule) for path in (*args.pred, *args.compare)}
    scored = partial(
        evaluate, gold, rule=rule, kinds=args.kinds, macro=args.macro, coarse=_coarse(args, {args.gold: gold} | files)
    )
    resampler = None
    if args.bootstrap or args.compare:
        from ..scoring.resampling import Resampler  # importing numpy takes longer than scoring does

        resampler = Resampler(args.samples, args.seed)
    if args.pred[1:]:
        runs, others = ([scored(files[path]) for path in paths] for paths in (args.pred, args.compare))
        text = _of_runs(over_runs(runs, others, resampler), args.json)
    else:
        other = files[args.compare[0]] if args.compare else None
        text = _of_one(scored(files[args.pred[0]], resampler=resampler, other=other), args.json)
    write_stdout([text + "\n"])


def _check_runs(args: argparse.Namespace, gold: Sequence[Record]) -> None:
    """Catch the slips of a pattern such as *.jsonl, which would pass for a mean."""
    given = Counter(path.resolve() for path in (args.gold, *args.pred, *args.compare))
    if twice := [path for path in (*args.pred, *args.compare) if given[path.resolve()] > 1]:
        raise SetieError(f"{twice[0]} is given twice; each run counts once, and gold is no run")
    if _has_scores(gold):
        logger.warning(f"{args.gold} has scores, as predictions do; the first file must be the gold")


def _of_one(results: Sequence[Result], as_json: bool) -> str:
    if not as_json:
        return table(results)
    measures, first = {result.measure: result.to_dict() for result in results}, results[0].measure
    return json.dumps({"measure": first, **measures[first], "measures": measures}, ensure_ascii=False)


def _of_runs(summaries: Sequence[OverRuns], as_json: bool) -> str:
    headline, *others = summaries
    if as_json:
        return json.dumps(headline.to_dict() | {"others": [each.to_dict() for each in others]}, ensure_ascii=False)
    return "\n".join(line for each in (*others, headline) for line in each.lines())


def _coarse(args: argparse.Namespace, files: dict[Path, list[Record]]) -> CoarseClasses | None:
    if not (args.coarse or args.coarse_map):
        return None
    if all(MEASURES[measure] != ENTITY for measure in measures_of(files[args.gold], args.kinds)):
        raise SetieError(f"{args.gold}: coarse classes need entities to score; check --format and --kinds")
    coarse = CoarseClasses.read(args.coarse_map) if args.coarse_map else MULTICONER
    for path, records in files.items():
        with located(str(path)):
            coarse.check(records)
    return coarse


def read_gold(args: argparse.Namespace, predictions: Sequence[Path]) -> tuple[list[Record], Rule]:
    gold = list(aligned(read(args.gold, args.format, args, is_gold=True)[0], {}))
    if not measures_of(gold):
        raise SetieError(f"{args.gold}: gold has no object to find; check --format, and which of the files is gold")
    if not measures_of(gold, args.kinds):
        raise SetieError(f"{args.gold}: gold has no {' or '.join(args.kinds)} to find; check --kinds")
    return gold, _rule(args, gold, predictions)


def _rule(args: argparse.Namespace, gold: Sequence[Record], predictions: Sequence[Path]) -> Rule:
    if args.match == "offsets" and lack_offsets(objects_of(gold, args.kinds)):
        raise SetieError(f"{args.gold}: some arguments have no offsets; leave out --match to compare strings")
    if unknown := set(args.symmetric) - {item.label for item in objects_of(gold)}:
        logger.warning(f"--symmetric names labels that gold lacks: {', '.join(sorted(unknown))}")
    symmetric = args.symmetric + (symmetric_labels(read_schema(args.schema), gold) if args.schema else [])
    read_as = {options.annotated_format(args.format, args.gold)}
    read_as |= {options.annotated_format(args.pred_format, path) for path in predictions}
    return Rule.for_gold(
        gold,
        types=args.types,
        multiset=args.multiset,
        symmetric=frozenset(symmetric),
        bio=args.bio if {"conll", TAGS} & read_as else None,
        **({"match": args.match} if args.match else {}),
        **({"attributes": frozenset()} if args.ignore_attributes else {}),
    )


def read_predictions(path: Path, args: argparse.Namespace, gold: Sequence[Record], rule: Rule) -> list[Record]:
    roles = {item.label: [each.role for each in item.arguments] for item in objects_of(gold, [RELATION])}
    records, skipped = read(path, args.pred_format, args, gold)
    predicted = list(aligned(records, roles))
    may_lack_records = args.skip_bad or args.format in formats.WITH_UNANNOTATED
    if skipped or (may_lack_records and len(predicted) > len(gold)):
        predicted = paired_by_text(gold, predicted, skipped, str(path))
    with located(str(path)):
        check_paired(gold, predicted)
    if clashes := case_clashes(objects_of(gold, args.kinds), objects_of(predicted, args.kinds), rule):
        shown = "; ".join(clashes[:5]) + (f"; and {len(clashes) - 5} more" if clashes[5:] else "")
        logger.warning(f"{path}: {shown}. Names that differ in case do not match; spell them alike")
    if rule.attributes and objects_of(predicted) and not attribute_names(objects_of(predicted)):
        logger.warning(f"{path}: no object has an attribute, as some in gold do; --ignore-attributes scores without")
    if _has_scores(gold) and not _has_scores(predicted):
        logger.warning(f"{args.gold} has scores and {path} has none; are gold and predictions swapped?")
    elif rule.match == "offsets" and lack_offsets(objects_of(predicted, args.kinds)):
        logger.warning(f"{path}: arguments without offsets count as wrong; --match strings compares their text")
    return predicted


def _has_scores(records: Sequence[Record]) -> bool:
    return any(item.score is not None for item in objects_of(records))


def read(
    path: Path,
    format: str | None,
    args: argparse.Namespace,
    gold: Sequence[Record] | None = None,
    is_gold: bool = False,
) -> tuple[list[Record], int]:
    """The records of gold or of the predictions, for `gold` if there is any; and how many bad ones were skipped."""
    format, strict = options.annotated_format(format, path), args.bio == "strict"
    if format == TAGS:
        if gold is None:
            raise SetieError(f"{path}: tags hold no text; give the file that they belong to as --gold")
        records = tags.read(path, gold, strict)
    elif format == "conll":
        records = conll.read(path, strict, gold)
    elif format == "dygie":
        records = dygie.read_gold(path) if is_gold else dygie.read_predicted(path)
    else:
        records = formats.READERS[format](path)
    screening = Screening(path, format, args.skip_bad, "--format" if is_gold else "--pred-format")
    return list(screening.sound(records)), screening.bad


def _labels(value: str) -> list[str]:
    return [label.strip() for label in value.split(",") if label.strip()]
