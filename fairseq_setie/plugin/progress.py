"""fairseq's training log, shown as the progress of the whole run and one line for each validation."""

import json
import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm

FLAGS = ["--log-format", "json", "--log-interval", "1"]
INTERVAL = 30.0
"""Seconds between two lines of progress, where stderr is no terminal and so shows no bar."""
_LOGGERS = ("fairseq.logging.progress_bar", "fairseq_setie.plugin.defaults")


class Progress(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.bar = tqdm(desc="training", unit="update", smoothing=0, leave=False, disable=None)
        self.updates, self.total, self.loss = 0, 0, ""
        self.start: tuple[int, float] | None = None
        """The number and the time of this run's first update. A resumed run does not begin at 1."""

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if hasattr(record, "updates"):
            self.total = self.bar.total = record.updates
        elif not message.startswith("{"):  # the user chose another --log-format
            self.bar.write(message, sys.stderr)
        elif "update" in (stats := json.loads(message)):
            self._advance(int(stats["num_updates"]), stats["loss"])
        elif f"{record.name}_f1" in stats:
            precision, recall, f1 = (float(stats[f"{record.name}_{name}"]) for name in ("precision", "recall", "f1"))
            line = f"epoch {stats['epoch']}: {record.name} P={precision:.2f} R={recall:.2f} F1={f1:.2f}"
            for key, name in ("macro_f1", "macro"), ("candidate_recall", "the candidates' recall is"):
                if (value := stats.get(f"{record.name}_{key}")) is not None:
                    line += f" ({name} {float(value):.2f})"
            self.bar.write(line, sys.stderr)

    def _advance(self, updates: int, loss: str) -> None:
        self.updates, self.loss = updates, loss
        if self.start is None:
            self.start = updates, time.monotonic()
            self.bar.reset()
            self.bar.n = self.bar.initial = updates
        self.bar.set_postfix(loss=loss, refresh=False)
        self.bar.update(updates - self.bar.n)

    def line(self) -> str:
        """What the bar would show."""
        if self.start is None:
            return "training: before the first update"
        line = f"training: update {self.updates:,} of {self.total:,}, loss {self.loss}"
        first, since = self.start
        if self.updates == first:
            return line
        seconds = (time.monotonic() - since) / (self.updates - first) * max(0, self.total - self.updates)
        return f"{line}, {tqdm.format_interval(seconds)} left"

    def print_until(self, done: threading.Event) -> None:
        """By the clock and not by updates, since one of those, or a validation, can take minutes."""
        while not done.wait(INTERVAL):
            sys.stderr.write(self.line() + "\n")


@contextmanager
def shown(enabled: bool = True) -> Iterator[None]:
    """Show the progress of the training inside the block, unless this is not the first of several processes."""
    if not enabled:
        yield
        return
    progress, done = Progress(), threading.Event()
    with progress.bar, ExitStack() as undo:
        for logger in map(logging.getLogger, _LOGGERS):
            undo.callback(logger.setLevel, logger.level)
            undo.callback(vars(logger).update, handlers=logger.handlers, propagate=logger.propagate)
            logger.setLevel(logging.INFO)
            logger.handlers, logger.propagate = [progress], False
        undo.callback(done.set)
        if progress.bar.disable:
            threading.Thread(target=progress.print_until, args=[done], daemon=True).start()
        yield
