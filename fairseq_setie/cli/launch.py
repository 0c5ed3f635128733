"""Running `fairseq-train` from within `setie train`."""

import logging
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path

logger = logging.getLogger(__name__)


def fairseq_train(data: Path, flags: list[str]) -> None:
    from fairseq_cli.train import cli_main

    from . import progress

    package = Path(__file__).parents[1]
    logger.info("%s", shlex.join(["fairseq-train", str(data), "--user-dir", package.name, *flags]))
    # fairseq takes a package that is imported already only by its full path.
    sys.argv = ["fairseq-train", str(data), "--user-dir", str(package), *progress.FLAGS, *flags]
    with progress.shown(), redirect_stdout(sys.stderr):
        cli_main()
