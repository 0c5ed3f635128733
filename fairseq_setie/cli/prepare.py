"""`setie prepare`"""

import argparse
import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from ..corpus import NEGATIVES, read_splits, with_negatives
from ..errors import SetieError
from ..outputs import DATA, claimed, replacing
from ..passages import BUDGET
from ..retrieval import Retrieval, Retriever
from ..sampling import STRATEGIES, Sampling
from ..schema import Schema
from ..sources import MAX_WINDOW
from ..spool import Spool
from ..subwords import Subwords, train_sentencepiece
from ..targets import TARGETS
from ..words import words_of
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
    add("--target", choices=TARGETS, default="pointer", help="the target format (default: pointer)")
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
    target = TARGETS[args.target]
    backbone = None if args.backbone == "none" or args.sentencepiece else args.backbone or target.backbone
    _check(args, backbone)
    paths = {split: path for split in ("train", "valid", "test") if (path := getattr(args, split))}
    given = Schema.read(args.schema) if args.schema else Schema()
    format = options.annotated_format(args.format, args.train)
    splits, schema = read_splits(paths, format, given, args.kinds or target.kinds, args.seed)
    if missing := [kind for kind in args.kinds or () if kind not in schema.kinds]:
        raise SetieError(f"{args.train}: there is no {missing[0]} to learn from")

    tags, real = args.target == "bio", len(splits["train"])
    if args.negatives or not tags:  # a tagger learns to say none from every O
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

    # These take seconds to import, which a malformed file should not have to wait for.
    from ..blueprint import Blueprint
    from ..modeling import pretrained
    from ..plugin import binarized

    if backbone:
        architecture, subwords = pretrained.describe(backbone, encoder=tags)
        if architecture.family == "bert" and args.target not in ("pointer", "bio"):
            raise SetieError(f"{backbone} cannot write text, as --target {args.target} needs; choose a BART or a T5")
        backbone = str(Path(backbone).resolve()) if Path(backbone).is_dir() else backbone
    else:
        sentences = (" ".join(record.text[a:b] for a, b in words_of(record)) for record in splits["train"])
        model = (
            args.sentencepiece.read_bytes() if args.sentencepiece else train_sentencepiece(sentences, args.vocabulary)
        )
        architecture, subwords = None, Subwords.from_sentencepiece(model)
    blueprint = Blueprint(
        args.target,
        schema,
        subwords,
        architecture,
        args.window,
        args.noise,
        context,
        retrieval,
        vetoing=made_up,
    )
    sampling = Sampling(count=1) if tags else Sampling(args.sampling, args.orderings, args.nested)
    with replacing(folder) as scratch:
        binarized.write(scratch, splits, blueprint, sampling, backbone, args.seed)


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
    if args.format in ("text", "csv", "tsv"):
        raise SetieError(f"the {args.format} format holds no annotations to learn from; see docs/formats.md")
    if beyond := [kind for kind in args.kinds or () if kind not in TARGETS[args.target].kinds]:
        raise SetieError(f"--target {args.target} cannot express the kind {beyond[0]}; pointer and sel express all")
    if args.target in ("pointer", "bio") and backbone is None:
        raise SetieError(f"--target {args.target} needs a backbone; without one, choose rebel, text2event or sel")
    if args.sentencepiece and args.backbone not in (None, "none"):
        raise SetieError("a backbone brings its own tokenizer; give --backbone or --sentencepiece, not both")
    if args.noise and args.target != "sel":
        raise SetieError("--noise belongs to --target sel")
    if args.index and args.context == 0:
        raise SetieError("with --context 0 the model reads no context, so it has no use for --index")
    for flag, subwords in ("--window", args.window), ("--context", args.context or 0):
        if subwords > MAX_WINDOW:
            raise SetieError(f"{flag} can be at most {MAX_WINDOW}, not {subwords}")
