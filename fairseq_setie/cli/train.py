"""`setie train`: prepare, fairseq-train, export, and the scores of the result."""

import argparse
import hashlib
import logging
import os
import shlex
from contextlib import suppress
from pathlib import Path

from ..errors import SetieError
from ..files import MODEL_CONFIG, remove, replacing, tidy, write_stdout
from . import options, prepare
from .launch import fairseq_train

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
    work = Path(os.path.relpath(f"{args.out.resolve()}.work"))
    trained = work / "trained"  # is there once training has ended, and has the stamp of this run's export
    exported = not args.overwrite and trained.exists() and trained.read_text() == _stamp(args.out)
    if not exported:
        if args.out.exists() and not work.exists():  # an earlier run may have been killed as it removed the folder
            tidy(work)
        options.check_folder(args, MODEL_CONFIG)
    if refused := {"--save-dir", "--no-save"} & {flag.partition("=")[0] for flag in args.flags}:
        raise SetieError(f"setie train exports the checkpoint that it saves, so it takes no {refused.pop()}")
    data, checkpoints = work / "data", work / "checkpoints"
    given = {"--seed": args.seed, "--max-epoch": args.epochs, "--typos": args.typos}
    flags = [*(word for flag, value in given.items() if value is not None for word in (flag, str(value))), *args.flags]
    _prepare(args, work, flags)
    if not trained.exists():  # fairseq would go on after an early stop, or after --max-update
        task = _TAGGING if args.target == "bio" else _SET_EXTRACTION
        try:
            fairseq_train(data, [*task, "--save-dir", str(checkpoints), *flags])
        except KeyboardInterrupt:
            logger.info("stopped; the same command resumes from %s", work)
            raise
        trained.touch()
    if not exported:
        _export(checkpoints, args.out, trained)
    _print_scores(args.out, data)
    if not args.keep_work:
        remove(work)


class _SameRun(Exception):
    """The work folder is this run's already, and stays."""


def _prepare(args: argparse.Namespace, work: Path, flags: list[str]) -> None:
    """Fill `work` with the data, and keep its checkpoints only if the same run was interrupted there."""
    stamp = work / "run"
    if work.exists() and not stamp.is_file():
        raise SetieError(f"{work} is needed for this run's files, but holds something else; choose another --out")
    with suppress(_SameRun), replacing(work) as folder:
        prepare.prepare(args, folder / "data")
        digest = hashlib.sha256(shlex.join(flags).encode())
        for path in sorted((folder / "data").iterdir()):
            digest.update(path.read_bytes())
        if stamp.is_file() and stamp.read_text() == digest.hexdigest():
            logger.info("resuming the run in %s", work)
            raise _SameRun
        if (any(work.glob("checkpoints/*.pt")) or (work / "trained").exists()) and not args.overwrite:
            raise SetieError(f"{work} holds a run with other data or options; pass --overwrite to start afresh")
        (folder / stamp.name).write_text(digest.hexdigest())


def _export(checkpoints: Path, out: Path, trained: Path) -> None:
    from .. import storage

    best = checkpoints / "checkpoint_best.pt"
    stored = storage.load(best if best.is_file() else checkpoints / "checkpoint_last.pt")
    with replacing(out) as folder:
        stored.save(folder)
        trained.write_text(str(_stamp(folder)))
    logger.info("saved the %s epoch's model to %s", "best" if best.is_file() else "last", out)


def _stamp(model: Path) -> str | None:
    """Tells one export from another, and survives a rename."""
    config = model / MODEL_CONFIG
    return str(config.stat().st_mtime_ns) if config.is_file() else None


def _print_scores(model: Path, data: Path) -> None:
    from ..extractor import Extractor
    from ..plugin.binarized import Prepared
    from ..plugin.datasets import EvaluationDataset
    from ..scoring import summary

    extractor, prepared = Extractor.load(model), Prepared(data)
    for split in ("valid", "test"):
        if split in prepared.splits:
            dataset = EvaluationDataset(prepared.split(split), extractor.blueprint.schema, None)
            counts = dataset.counts(dataset.gold, extractor.extract(dataset.gold))
            write_stdout([f"{split}: {summary(counts, dataset.measure, dataset.rule)}\n"])
