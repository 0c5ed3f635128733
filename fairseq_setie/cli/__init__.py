"""The `setie` command. Each subcommand is a module with `add_arguments` and `run`, imported when called."""

import argparse
import gc
import importlib
import logging
import os
import sys
import warnings
from collections.abc import Sequence

from .. import __version__
from ..errors import SetieError
from ..io.files import needing_space

COMMANDS = {
    "train": "train a model from annotated files",
    "extract": "extract objects from text with a model",
    "score": "score predictions against gold",
    "report": "write an HTML page of predictions, and of their errors",
    "convert": "rewrite a file in another format",
    "index": "index a corpus for retrieval",
    "retrieve": "add context from an index to each record",
    "prepare": "binarize annotated files for fairseq-train",
    "export": "turn a checkpoint into a self-contained model folder",
    "orderings": "show how a model spreads probability over the orderings of gold sets",
}
_INTERRUPTED, _BROKEN_PIPE = 130, 141
"""The exit statuses that shells give for SIGINT and for SIGPIPE, which Windows lacks."""


def main(argv: Sequence[str] | None = None) -> int:
    # Records and imported modules live to the end, and searching them for garbage took up to a third of a command.
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="setie", description="Extract sets of objects from text.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if argv and argv[0] == name:
            command = importlib.import_module(f".{name}", __name__)
            command.add_arguments(subparser)
    args = parser.parse_args(argv)
    send_messages_to_stderr()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        with warnings.catch_warnings(), needing_space(f"setie {args.command}"):
            warnings.simplefilter("ignore")  # deprecations within fairseq, which users can do nothing about
            command.run(args)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # spares a second error at exit
        return _BROKEN_PIPE
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (SetieError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def send_messages_to_stderr() -> None:
    """Before fairseq is imported, which would show all that any library logs, and on stdout."""
    logging.basicConfig(level=logging.WARNING, format="%(message)s", force=True)
    logging.getLogger("fairseq_setie").setLevel(logging.INFO)
