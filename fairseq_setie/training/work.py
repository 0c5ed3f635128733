"""`MODEL.work`: the folder that holds a training run until its model is exported, and from which it resumes."""

import dataclasses
import hashlib
import logging
import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..errors import SetieError
from ..io.files import MODEL_CONFIG
from ..io.outputs import WORK, Inputs, check_not_input, locked, remove, replace, replacing, scratch_for, tidy
from ..models.provenance import SplitScore

logger = logging.getLogger(__name__)


class Stage(NamedTuple):
    """One run of `fairseq-train`."""

    data: Path
    checkpoints: Path
    trained: Path
    """A file that is there once it has ended."""

    @property
    def checkpoint(self) -> Path:
        """The best checkpoint, or the last of a run without validation."""
        best = self.checkpoints / "checkpoint_best.pt"
        return best if best.is_file() else self.checkpoints / "checkpoint_last.pt"


class WorkFolder:
    """Beside the data and the checkpoints, small files say which run it holds and how far that has come.

    run      a digest of the prepared data and of the flags
    trained  is there once training on the gold has ended, and then gets the stamp of the exported model

    With unlabelled text, two more stages follow: `pretraining` on the teacher's labels, and `student` on the gold.
    """

    def __init__(self, model: Path) -> None:
        self.model = model
        self.path = Path(f"{model.resolve()}.work")
        if self.path.drive == Path.cwd().drive:  # shorter in messages
            self.path = Path(os.path.relpath(self.path))
        self.gold, self.pretraining, student = (
            Stage(*(self.path / f"{prefix}{name}" for name in Stage._fields))
            for prefix in ("", "pretraining.", "student.")
        )
        self.data, self.student = self.gold.data, student._replace(data=self.gold.data)
        self._run, self._trained = self.path / "run", self.gold.trained

    @contextmanager
    def claimed(self, inputs: Inputs) -> Iterator[None]:
        """Lock the folder until the block ends. Raises `SetieError` if it holds an input, or is not a run's."""
        with locked(self.path):
            tidy(self.path)
            if self.path.exists() and not self._digest() and (self.path.is_file() or self._has_name_in_the_way()):
                raise SetieError(
                    f"{self.path} is needed for this run's files, but holds something else; choose another --out"
                )
            check_not_input(self.path, inputs)
            yield

    def _has_name_in_the_way(self) -> bool:
        return any(not entry.is_dir() for entry in WORK.entries(self.path))

    def _digest(self) -> str | None:
        written = self._run.read_text("ascii", "replace") if self._run.is_file() else ""
        return written if re.fullmatch("[0-9a-f]{64}", written) else None

    def start(self, prepare: Callable[[Path], None], flags: Sequence[str], overwrite: bool) -> None:
        """Have `prepare` write the data. Checkpoints stay only if they come from the same data and flags."""
        with scratch_for(self.path) as scratch:
            prepare(scratch / self.data.name)
            digest = hashlib.sha256(shlex.join(flags).encode())
            for path in sorted((scratch / self.data.name).iterdir()):
                digest.update(path.read_bytes())
            if digest.hexdigest() == self._digest():
                logger.info("resuming the run in %s", self.path)
                return
            if self._has_progress() and not overwrite:
                lost = f"its checkpoints and the model {self.model}" if self.model.exists() else "its checkpoints"
                raise SetieError(
                    f"{self.path} holds a run with other data or options; choose another --out, "
                    f"or pass --overwrite to replace {lost}"
                )
            (scratch / self._run.name).write_text(digest.hexdigest())
            replace(self.path, scratch)

    def _has_progress(self) -> bool:
        return self._trained.exists() or (
            self.path.exists() and any(path.suffix == ".pt" for path in WORK.entries(self.path))
        )

    @property
    def is_exported(self) -> bool:
        """Whether the model beside it is this run's."""
        return self._trained.exists() and self._trained.read_text() == _stamp(self.model)

    def export(self, checkpoint: Path, scores: list[SplitScore]) -> None:
        from .. import storage
        from ..storage.card import card, write_card

        stored = storage.load(checkpoint)
        provenance = dataclasses.replace(stored.config.provenance, scores=scores)
        stored.config = dataclasses.replace(stored.config, provenance=provenance)
        with replacing(self.model) as folder:
            stored.save(folder)
            write_card(card(stored.config), folder, self.model)
            self._trained.write_text(str(_stamp(folder)))
        logger.info("saved the %s epoch's model to %s", checkpoint.stem.removeprefix("checkpoint_"), self.model)

    def remove(self) -> None:
        remove(self.path)
        if self.path.exists():
            logger.info("%s stays, with the files that this run did not write", self.path)


def _stamp(model: Path) -> str | None:
    """The time at which the model's config was written, which tells exports apart and survives a rename."""
    config = model / MODEL_CONFIG
    return str(config.stat().st_mtime_ns) if config.is_file() else None
