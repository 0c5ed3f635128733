"""A training run: prepare the data, run `fairseq-train`, export the model, and print its scores."""

import logging
import shlex
from functools import partial
from pathlib import Path

from ..errors import SetieError
from ..io.outputs import MODEL, claimed, refuse_existing
from . import teaching
from .evaluation import evaluated, show
from .options import TrainOptions
from .preparing import write_data
from .process import as_command
from .work import Stage, WorkFolder

logger = logging.getLogger(__name__)

_FAIR_EPOCHS = 3
"""A run that is cut shorter is a trial, which need not learn anything."""


def train(options: TrainOptions) -> None:
    """Write the model to `options.out` and print its scores, under the lock and the overwrite rule."""
    out, inputs = Path(options.out), options.inputs()
    # A model that this very run exported before a kill is no obstacle, and only the work folder can tell.
    with claimed(out, inputs, overwrite=True, kind=MODEL), (work := WorkFolder(out)).claimed(inputs):
        if not options.overwrite and not work.is_exported:
            refuse_existing(out)
        if options.unlabelled:
            checkpoint = _self_trained(options, work)
        else:
            work.start(partial(write_data, options), options.flags, options.overwrite)
            checkpoint = _trained(work.gold, options.flags)
        _finish(work, checkpoint, options.overwrite)
        if not options.keep_work:
            work.remove()


def _self_trained(options: TrainOptions, work: WorkFolder) -> Path:
    """The checkpoint of a student, unless validation prefers the model that learnt from the gold alone."""
    unlabelled, flags = teaching.read_unlabelled(options), options.flags
    work.start(partial(write_data, options), [*flags, teaching.digest(unlabelled, options.teacher)], options.overwrite)

    from ..plugin.binarized import Prepared

    texts = teaching.unseen(unlabelled, gold := Prepared(work.data), options)
    is_compared = "valid" in gold.splits
    if is_compared or not options.teacher:
        logger.info("training on the annotated records alone")
        _trained(work.gold, flags)
    if not work.pretraining.data.exists():
        teaching.write_labelled(texts, options.teacher or work.gold.checkpoint, gold, options, work.pretraining.data)
    logger.info("training the student on the teacher's labels")
    pretrained = _trained(work.pretraining, flags)
    logger.info("training the student on the annotated records")
    student = _trained(work.student, [*flags, "--finetune-from-model", str(pretrained)])
    if not is_compared:
        logger.info("keeping the student; with --valid, it would have to beat a model that lacks the unlabelled text")
        return student
    without, taught = (evaluated(each, work.data, ["valid"])[0].f1 for each in (work.gold.checkpoint, student))
    kept = "the student" if taught > without else "the model without it"
    logger.info(f"validation F1 is {taught:.2f} with the unlabelled text, and {without:.2f} without; keeping {kept}")
    return student if taught > without else work.gold.checkpoint


def _trained(stage: Stage, flags: list[str]) -> Path:
    """Run `fairseq-train` to its end, and return the checkpoint to go on with."""
    if stage.trained.exists():  # fairseq would go on after an early stop, or after --max-update
        return stage.checkpoint

    from ..plugin.binarized import Prepared
    from ..plugin.launch import fairseq_train

    data = Prepared(stage.data)
    names, validation = data.config.kind.fairseq, [] if "valid" in data.splits else ["--disable-validation"]
    task = "--task", names.task, "--arch", names.arch, "--criterion", names.criteria[0]
    try:
        fairseq_train(stage.data, [*task, "--save-dir", str(stage.checkpoints), *validation, *flags], as_command)
    except KeyboardInterrupt:
        logger.info("stopped; the same command resumes from %s", stage.checkpoints.parent)
        raise
    stage.trained.touch()
    return stage.checkpoint


def _finish(work: WorkFolder, checkpoint: Path, overwrite: bool) -> None:
    """Export the model and print its scores. One that learnt nothing is not exported, and so replaces no other."""
    checked, splits = evaluated(checkpoint, work.data)
    f1 = "validation F1" if checked.split == "valid" else "F1 on its own training records"
    failed = checked.f1 == 0 and not _was_cut_short(checkpoint)
    if not failed and (overwrite or not work.is_exported):
        work.export(checkpoint, [score for each in splits for score in each.scores()])
    if checked.records == 1:
        logger.warning(
            "only one record was there for validation, so its F1 means little, and the best epoch and the threshold "
            "were chosen by chance; annotate more records, and give a few dozen of them as --valid"
        )
    if checked.f1 == 0 and not failed:
        logger.warning(
            f"the {f1} is 0: a run of under {_FAIR_EPOCHS} epochs seldom learns anything; "
            "for a model to use, train for more --epochs"
        )
    show(splits)
    if failed:
        export = shlex.join(["setie", "export", str(checkpoint), str(work.model), *["--overwrite"] * overwrite])
        raise SetieError(
            f"the model learnt nothing: its {f1} is 0, so it was not saved. Check that the training and any "
            "validation records have the same labels; then train again with --overwrite, and with more records, more "
            f"--epochs or another learning rate (-- --lr RATE). To keep this model anyway: {export}"
        )


def _was_cut_short(checkpoint: Path) -> bool:
    """Whether --max-epoch or --max-update allowed the run under `_FAIR_EPOCHS` epochs."""
    from ..storage.models import read_checkpoint

    _, state = read_checkpoint(checkpoint)
    limits, updates = state["cfg"]["optimization"], state["optimizer_history"][-1]["num_updates"]
    epochs = state["extra_state"]["train_iterator"]["epoch"] - 1  # fairseq stores the first that is not finished
    few_updates = limits["max_update"] > 0 and limits["max_update"] * epochs < _FAIR_EPOCHS * updates
    return 0 < limits["max_epoch"] < _FAIR_EPOCHS or few_updates
