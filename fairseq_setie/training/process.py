"""The settings of the whole process: those that a command needs, and putting back those that it found."""

import gc
import logging
import os
import random
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_SPINS = "10000"
"""How long a thread of torch spins while it waits for the others. With OpenMP's 300,000, it keeps the core that they
need whenever another program is busy."""


@contextmanager
def as_command() -> Iterator[None]:
    """For the block, log this package's messages and other libraries' warnings to stderr. Then restore the process."""
    with _preserved(), _brief_spinning():
        # Records and imported modules live to the end, and searching them for garbage took up to a third of a command.
        gc.set_threshold(*gc.get_threshold()[:2], 100)
        warnings.simplefilter("ignore")  # deprecations within fairseq, which users can do nothing about
        # Without a handler here, importing fairseq would show all that any library logs, and on stdout.
        logging.root.handlers = [logging.StreamHandler()]
        logging.root.setLevel(logging.WARNING)
        logging.getLogger("fairseq_setie").setLevel(logging.INFO)
        yield


@contextmanager
def _brief_spinning() -> Iterator[None]:
    """This takes effect if the block is the first to import torch. A user's own setting stays."""
    if os.environ.keys() & {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"}:
        yield
        return
    os.environ["GOMP_SPINCOUNT"] = _SPINS
    try:
        yield
    finally:
        del os.environ["GOMP_SPINCOUNT"]


@contextmanager
def _preserved() -> Iterator[None]:
    """Undo what the block does to logging, warnings filters, `sys.path`, gc thresholds and random generators."""
    with ExitStack() as undo:
        undo.enter_context(warnings.catch_warnings())
        undo.enter_context(_transformers_output())
        undo.enter_context(_logger_settings())
        undo.callback(sys.path.__setitem__, slice(None), list(sys.path))
        undo.callback(gc.set_threshold, *gc.get_threshold())
        undo.callback(random.setstate, random.getstate())
        if numpy_random := sys.modules.get("numpy.random"):
            undo.callback(numpy_random.set_state, numpy_random.get_state())
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_rng_state, torch.get_rng_state())
        yield


@contextmanager
def _logger_settings() -> Iterator[None]:
    logging.getLogger("fairseq_setie")  # so that it is among them
    named = [each for each in logging.root.manager.loggerDict.values() if isinstance(each, logging.Logger)]
    found = [(each, each.level, each.propagate, tuple(each.handlers)) for each in (logging.root, *named)]
    try:
        yield
    finally:
        for logger, level, propagate, handlers in found:
            logger.handlers, logger.propagate = list(handlers), propagate
            if logger.level != level:  # setting it goes through all loggers
                logger.setLevel(level)


@contextmanager
def _transformers_output() -> Iterator[None]:
    """Loading a backbone silences `transformers`. If the block is the first to import it, its defaults return."""
    settings: Any = sys.modules.get("transformers.utils.logging")
    found = settings and (settings.get_verbosity(), settings.is_progress_bar_enabled())
    try:
        yield
    finally:
        if settings := sys.modules.get("transformers.utils.logging"):
            usual = settings.log_levels.get(os.environ.get("TRANSFORMERS_VERBOSITY"), logging.WARNING)
            verbosity, has_bars = found or (usual, not os.environ.get("HF_HUB_DISABLE_PROGRESS_BARS"))
            settings.set_verbosity(verbosity)
            if has_bars and not settings.is_progress_bar_enabled():
                settings.enable_progress_bar()
