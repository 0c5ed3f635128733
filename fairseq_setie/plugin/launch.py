"""Running `fairseq-train` from within `setie train`, in this process or in one for each GPU."""

import logging
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils, options
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.distributed import utils as distributed
from torch.multiprocessing.spawn import ProcessExitedException, ProcessRaisedException

from ..errors import SetieError
from . import claims, progress

logger = logging.getLogger(__name__)

Setup = Callable[[], AbstractContextManager[None]]
_PACKAGE = Path(__file__).parents[1]
_REFUSAL = f"\n{SetieError.__module__}.{SetieError.__name__}: "
"""What precedes the message in a traceback, which is all that torch passes on from a spawned process."""


def fairseq_train(data: Path, flags: list[str], setup: Setup) -> None:
    """Each process trains inside `setup()`, since a spawned one starts without the command's logging.

    Raises `SetieError` if the plugin stops the run. fairseq's parser exits if it refuses a flag.
    """
    logger.info("%s", shlex.join(["fairseq-train", str(data), "--user-dir", _PACKAGE.name, *flags]))
    # fairseq takes a package that is imported already only by its full path.
    with _command_line("fairseq-train", str(data), "--user-dir", str(_PACKAGE), *progress.FLAGS, *flags):
        cfg = convert_namespace_to_omegaconf(options.parse_args_and_arch(options.get_training_parser()))
    if cfg.common.profile:
        raise SetieError("--profile works only with the fairseq-train command above")
    try:
        distributed.call_main(cfg, _train, setup=setup)
    except ProcessExitedException as error:
        raise SetieError(f"training stopped, as its {error}") from None
    except ProcessRaisedException as error:
        if _REFUSAL not in str(error):
            raise
        raise SetieError(str(error).rpartition(_REFUSAL)[2].strip()) from None


@contextmanager
def _command_line(*words: str) -> Iterator[None]:
    """fairseq and the default recipe both read `sys.argv`, whatever the parser is given."""
    found, sys.argv = sys.argv, list(words)
    try:
        yield
    finally:
        sys.argv = found


def _train(cfg: Any, setup: Setup) -> None:
    """What each process runs."""
    is_first = cfg.distributed_training.distributed_rank == 0
    with setup(), claims.held, progress.shown(is_first), redirect_stdout(sys.stderr):
        from fairseq_cli import train  # its import sets up logging, unless `setup` has

        try:
            train.main(cfg)
        except SystemExit as stop:  # the plugin's way to stop one of fairseq's own commands
            if not isinstance(stop.code, str):
                raise
            raise SetieError(stop.code) from None
        finally:  # fairseq keeps the best score on these functions, where the next run would have to beat it
            for function in checkpoint_utils.save_checkpoint, train.should_stop_early:
                for name in "best", "num_runs":
                    vars(function).pop(name, None)
