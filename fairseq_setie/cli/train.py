"""`setie train`: prepare, fairseq-train, export, and the scores of the result."""

import argparse
import hashlib
import logging
import os
import shlex
import shutil
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from ..errors import SetieError
from ..files import MODEL_CONFIG, replacing, write_stdout
from . import options, prepare

logger = logging.getLogger(__name__)

_SET_EXTRACTION = "--task", "set_extraction", "--arch", "setie", "--criterion", "set_loss"
_TAGGING = "--task", "tagging", "--arch", "crf_tagger", "--criterion", "crf_focal"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    prepare.add_arguments(parser, out="MODEL")
    parser.add_argument("--epochs", type=options.positive, metavar="N", help="default: 20")
    parser.add_argument("--typos", type=options.share, metavar="RATE", help="misspell this share of the training words")
    parser.add_argument("--keep-work", action="store_true", help="keep MODEL.work, with the data and checkpoints")
    parser.add_argument("flags", nargs="*", metavar="-- FLAG", help="passed on to fairseq-train")


def run(args: argparse.Namespace) -> None:
    options.check_folder(args, MODEL_CONFIG)
    if refused := {"--save-dir", "--no-save"} & {flag.partition("=")[0] for flag in args.flags}:
        raise SetieError(f"setie train exports the checkpoint that it saves, so it takes no {refused.pop()}")
    work = Path(os.path.relpath(f"{args.out.resolve()}.work"))
    data, checkpoints = work / "data", work / "checkpoints"
    given = {"--seed": args.seed, "--max-epoch": args.epochs, "--typos": args.typos}
    flags = [*(word for flag, value in given.items() if value is not None for word in (flag, str(value))), *args.flags]
    _prepare(args, work, flags)
    try:
        _fairseq_train(
            data, [*(_TAGGING if args.target == "bio" else _SET_EXTRACTION), "--save-dir", str(checkpoints), *flags]
        )
    except KeyboardInterrupt:
        logger.info("stopped; the same command resumes from %s", work)
        raise

    from .. import storage

    best = checkpoints / "checkpoint_best.pt"
    stored = storage.load(best if best.is_file() else checkpoints / "checkpoint_last.pt")
    with replacing(args.out) as folder:
        stored.save(folder)
    logger.info("saved the %s epoch's model to %s", "best" if best.is_file() else "last", args.out)
    _print_scores(args.out, data)
    if not args.keep_work:
        shutil.rmtree(work)


def _prepare(args: argparse.Namespace, work: Path, flags: list[str]) -> None:
    """Fill `work` with the data, and keep its checkpoints only if the same run was interrupted there."""
    stamp = work / "run"
    if work.exists() and not stamp.is_file():
        raise SetieError(f"{work} is needed for this run's files, but holds something else; choose another --out")
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch) / "data"
        prepare.prepare(args, data)
        digest = hashlib.sha256(shlex.join(flags).encode())
        for path in sorted(data.iterdir()):
            digest.update(path.read_bytes())
        if stamp.is_file() and stamp.read_text() == digest.hexdigest():
            logger.info("resuming the run in %s", work)
            return
        if any(work.glob("checkpoints/*.pt")) and not args.overwrite:
            raise SetieError(f"{work} holds a run with other data or options; pass --overwrite to start afresh")
        with replacing(work) as folder:
            shutil.copytree(data, folder / "data")
            (folder / stamp.name).write_text(digest.hexdigest())


def _fairseq_train(data: Path, flags: list[str]) -> None:
    from fairseq_cli.train import cli_main

    from . import progress

    package = Path(__file__).parents[1]
    logger.info("%s", shlex.join(["fairseq-train", str(data), "--user-dir", package.name, *flags]))
    # fairseq takes a package that is imported already only by its full path.
    sys.argv = ["fairseq-train", str(data), "--user-dir", str(package), *progress.FLAGS, *flags]
    with progress.shown(), redirect_stdout(sys.stderr):
        cli_main()


def _print_scores(model: Path, data: Path) -> None:
    from ..extractor import Extractor
    from ..plugin.binarized import Prepared
    from ..plugin.datasets import EvaluationDataset
    from ..scoring import summary

    extractor, prepared = Extractor.load(model), Prepared(data)
    for split in ("valid", "test"):
        if split in prepared.splits:
            dataset = EvaluationDataset(prepared.split(split), extractor.blueprint.schema, None)
            counts = dataset.counts(range(len(dataset)), extractor.extract(dataset.gold))
            write_stdout([f"{split}: {summary(counts, dataset.measure, dataset.rule)}\n"])
