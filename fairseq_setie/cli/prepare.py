"""`setie prepare`"""

import argparse
import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from ..data.corpus import NEGATIVES, read_splits, with_negatives
from ..errors import SetieError
from ..formats.schema_file import read_schema
from ..io.outputs import DATA, claimed, replacing
from ..io.spool import Spool
from ..models.config import ModelConfig
from ..models.table import all_targets, kind_for
from ..retrieval import Retrieval, Retriever
from ..schema import Schema
from ..set_learning.sampling import STRATEGIES, Sampling
from ..text.passages import BUDGET
from ..text.sources import MAX_WINDOW
from ..text.tokenizer import Tokenizer, train_sentencepiece
from ..text.words import words_of
from . import options, retrieve

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser, out: str = "DATA") -> None:
    add = parser.add_argument
    add("--train", type=Path, required=True, metavar="FILE", help="the annotated training data")
    add("--valid", type=Path, metavar="FILE", help="default: a seeded tenth of the training data")
    add("--test", type=Path, metavar="FILE")
    options.add_format(parser)
    add("--out", type=Path, required=True, metavar=out)
    options.add_overwrite(parser)
    add("--kinds", type=options.kinds, help="what to learn, such as entity,relation (default: all that can be)")
    add("--schema", type=Path, metavar="FILE", help="names and symmetric relations (default: inferred)")
    add("--target", choices=all_targets(), default="pointer", help="the target format (default: pointer)")
    add("--backbone", metavar="NAME", help="a BART, T5, BERT or RoBERTa by hub name or folder, or `none`")
    options.add_orderings(parser)
    add("--sampling", choices=STRATEGIES, default=Sampling.strategy, help="of orderings (default: top-k)")
    add(
        "--negatives",
        type=options.share,
        metavar="RATE",
        help=f"of made-up empty records (default: {NEGATIVES}, if the data has hardly any)",
    )
    add("--noise", type=options.share, default=0.0, metavar="RATE", help="rejection noise, for --target sel")
    add(
        "--window",
        type=options.positive,
        default=MAX_WINDOW,
        metavar="N",
        help="sentences share a source up to N subwords (default and most: 512)",
    )
    add("--sentencepiece", type=Path, metavar="FILE", help="use this model instead of a backbone")
    add(
        "--vocabulary",
        type=options.positive,
        default=8000,
        metavar="N",
        help="of the sentencepiece model trained for --backbone none",
    )
    add("--seed", type=options.seed, default=1)
    add(
        "--context",
        type=options.count,
        metavar="N",
        help=f"passages fill a source up to N subwords (default: {BUDGET}, if there is context or an index)",
    )
    add("--index", help="retrieve each record's context from here")
    retrieve.add_settings(parser)


def run(args: argparse.Namespace) -> None:
    with claimed(args.out, inputs(args), args.overwrite, DATA):
        prepare(args, args.out)


def inputs(args: argparse.Namespace) -> list[str | Path | None]:
    """All that `prepare` may read."""
    splits = (file for path in (args.train, args.valid, args.test) for file in options.files_read(path, args.format))
    return [*splits, args.schema, args.sentencepiece, args.backbone, args.index, args.reranker]


def prepare(args: argparse.Namespace, folder: Path) -> None:
    target, kind = all_targets()[args.target], kind_for(args.target)
    backbone = None if args.backbone == "none" or args.sentencepiece else args.backbone or target.backbone
    _check(args, backbone)
    paths = {split: path for split in ("train", "valid", "test") if (path := getattr(args, split))}
    given = read_schema(args.schema) if args.schema else Schema()
    format = options.annotated_format(args.format, args.train)
    splits, schema = read_splits(paths, format, given, args.kinds or target.kinds, args.seed)
    if missing := [each for each in args.kinds or () if each not in schema.kinds]:
        raise SetieError(f"{args.train}: there is no {missing[0]} to learn from")

    real = len(splits["train"])
    if args.negatives or kind.recipe.negatives:
        splits["train"] = with_negatives(splits["train"], schema.kinds, args.negatives, args.seed)
    made_up = len(splits["train"]) > real
    retrieval = retrieve.settings(args, Retrieval())
    if args.index:
        retriever = Retriever(args.index, retrieval)
        for split, records in splits.items():
            found = retriever.retrieve(records)
            splits[split] = Spool(tqdm(found, f"{split}: retrieving", len(records), leave=False, disable=None))
    if retrieval.reranker and Path(retrieval.reranker).is_absolute():  # a model holds no absolute path
        retrieval = replace(retrieval, reranker=Path(retrieval.reranker).name)
    if context := _context(args.context, splits, paths):
        logger.info(f"the model reads context; extraction will need it, or an --index for {retrieval}")
    elif retrieval != Retrieval():
        raise SetieError("the options of retrieval need an --index, or records that have context")

    # This takes seconds to import, which a malformed file should not have to wait for.
    from ..plugin import binarized

    if backbone:
        architecture, tokenizer = kind.describe(backbone, args.target)
        backbone = str(Path(backbone).resolve()) if Path(backbone).is_dir() else backbone
    else:
        sentences = (" ".join(record.text[a:b] for a, b in words_of(record)) for record in splits["train"])
        model = (
            args.sentencepiece.read_bytes() if args.sentencepiece else train_sentencepiece(sentences, args.vocabulary)
        )
        architecture, tokenizer = None, Tokenizer.from_sentencepiece(model)
    config = ModelConfig(
        kind,
        args.target,
        schema,
        tokenizer,
        architecture,
        args.window,
        args.noise,
        context,
        retrieval,
        vetoing=made_up,
    )
    sampling = Sampling(args.sampling, args.orderings, args.nested) if kind.recipe.orderings else Sampling(count=1)
    with replacing(folder) as scratch:
        binarized.write(scratch, splits, config, sampling, backbone, args.seed)


def _context(asked: int | None, splits: Mapping[str, Spool], paths: Mapping[str, Path]) -> int:
    """The budget. Either every record has context, or the model reads none."""
    if asked == 0 or (asked is None and all(record.context is None for record in splits["train"])):
        return 0
    for split, records in splits.items():
        if bare := next((record for record in records if record.context is None), None):
            raise SetieError(
                f"{paths.get(split, paths['train'])}: record {bare.id} has no context; "
                "add it with `setie retrieve` or --index, or pass --context 0 to read none"
            )
    return asked or BUDGET


def _check(args: argparse.Namespace, backbone: str | None) -> None:
    target = all_targets()[args.target]
    if args.format in ("text", "csv", "tsv"):
        raise SetieError(f"the {args.format} format holds no annotations to learn from; see docs/formats.md")
    if beyond := [kind for kind in args.kinds or () if kind not in target.kinds]:
        raise SetieError(f"--target {args.target} cannot express the kind {beyond[0]}; pointer and sel express all")
    if target.needs_backbone and backbone is None:
        raise SetieError(f"--target {args.target} needs a backbone; without one, choose rebel, text2event or sel")
    if args.sentencepiece and args.backbone not in (None, "none"):
        raise SetieError("a backbone brings its own tokenizer; give --backbone or --sentencepiece, not both")
    if args.noise and not target.takes_noise:
        raise SetieError("--noise belongs to --target sel")
    if args.index and args.context == 0:
        raise SetieError("with --context 0 the model reads no context, so it has no use for --index")
    for flag, size in ("--window", args.window), ("--context", args.context or 0):
        if size > MAX_WINDOW:
            raise SetieError(f"{flag} can be at most {MAX_WINDOW}, not {size}")
