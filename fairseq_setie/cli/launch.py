"""Running `fairseq-train` from within `setie train`, in this process or in one for each GPU."""

import logging
import shlex
import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from ..errors import SetieError
from . import progress

logger = logging.getLogger(__name__)


def fairseq_train(data: Path, flags: list[str]) -> None:
    from fairseq import options
    from fairseq.dataclass.utils import convert_namespace_to_omegaconf
    from fairseq.distributed import utils as distributed
    from torch.multiprocessing.spawn import ProcessExitedException

    from .. import plugin

    package = Path(plugin.__file__).parents[1]
    logger.info("%s", shlex.join(["fairseq-train", str(data), "--user-dir", package.name, *flags]))
    # fairseq takes a package that is imported already only by its full path.
    sys.argv = ["fairseq-train", str(data), "--user-dir", str(package), *progress.FLAGS, *flags]
    cfg = convert_namespace_to_omegaconf(options.parse_args_and_arch(options.get_training_parser()))
    if cfg.common.profile:
        raise SetieError("--profile works only with the fairseq-train command above")
    try:
        distributed.call_main(cfg, _train)
    except ProcessExitedException as error:
        raise SetieError(f"training stopped, as its {error}") from None


def _train(cfg: Any) -> None:
    """What each process runs. A spawned one starts with neither the plugin nor this command's logging."""
    from fairseq_cli.train import main

    from ..plugin import claims  # registers the plugin, as --user-dir does not for a package that is imported already
    from . import send_messages_to_stderr

    send_messages_to_stderr()
    is_first = cfg.distributed_training.distributed_rank == 0
    with claims.held, warnings.catch_warnings(), progress.shown(is_first), redirect_stdout(sys.stderr):
        warnings.simplefilter("ignore")
        main(cfg)
