"""fairseq's training log, shown as one bar for the whole run and one line for each validation."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

FLAGS = ["--log-format", "json", "--log-interval", "1"]
_LOGGERS = ("fairseq.logging.progress_bar", "fairseq_setie.plugin.defaults")


class Progress(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.bar = tqdm(desc="training", unit="update", smoothing=0, leave=False, disable=None)

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if hasattr(record, "updates"):
            self.bar.total = record.updates
        elif not message.startswith("{"):  # the user chose another --log-format
            self.bar.write(message, sys.stderr)
        elif "update" in (stats := json.loads(message)):
            self._advance(int(stats["num_updates"]), stats["loss"])
        elif f"{record.name}_f1" in stats:
            precision, recall, f1 = (float(stats[f"{record.name}_{name}"]) for name in ("precision", "recall", "f1"))
            line = f"epoch {stats['epoch']}: {record.name} P={precision:.2f} R={recall:.2f} F1={f1:.2f}"
            macro = stats.get(f"{record.name}_macro_f1")
            self.bar.write(line if macro is None else f"{line} (macro {float(macro):.2f})", sys.stderr)

    def _advance(self, updates: int, loss: str) -> None:
        if not self.bar.disable and not self.bar.n:  # the time left follows from this run's own updates
            self.bar.reset()
            self.bar.n = self.bar.initial = updates
        self.bar.set_postfix(loss=loss, refresh=False)
        self.bar.update(updates - self.bar.n)


@contextmanager
def shown() -> Iterator[None]:
    progress = Progress()
    for logger in map(logging.getLogger, _LOGGERS):
        logger.setLevel(logging.INFO)
        logger.handlers, logger.propagate = [progress], False
    with progress.bar:
        yield
