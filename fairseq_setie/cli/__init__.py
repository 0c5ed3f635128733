"""The `setie` command. Each subcommand is a module with `add_arguments` and `run`, imported when called."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from ..errors import SetieError, needing_full_install
from ..io.files import needing_space
from ..training.process import as_command
from ..version import __version__

COMMANDS = {
    "train": "train a model from annotated files",
    "extract": "extract objects from text with a model",
    "serve": "answer requests for extraction over HTTP",
    "score": "score predictions against gold",
    "report": "write an HTML page of predictions, and of their errors",
    "review": "choose the texts to label next, or list likely annotation errors",
    "convert": "rewrite a file in another format",
    "index": "index a corpus for retrieval",
    "retrieve": "add context from an index to each record",
    "prepare": "binarize annotated files for fairseq-train",
    "export": "write a model as a self-contained folder, for torch or ONNX Runtime",
    "info": "print a model's card: its backbone, labels and scores",
    "orderings": "show how a model spreads probability over the orderings of gold sets",
}
_INTERRUPTED, _BROKEN_PIPE = 130, 141
"""The exit statuses that shells give for SIGINT and for SIGPIPE, which Windows lacks."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run `setie` with `argv`, by default the process's own, and return its exit status.

    It leaves logging and `sys.argv` as they were. A bad flag or --help exits, as with any `argparse` program.
    """
    with as_command(), _stdout_in_utf8():
        return _run(sys.argv[1:] if argv is None else argv)


def _run(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="setie", description="Extract sets of objects from text.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if argv and argv[0] == name:
            command = importlib.import_module(f".{name}", __name__)
            command.add_arguments(subparser)
    args, unknown = parser.parse_known_args(argv)
    if unknown:
        hint = "; fairseq's flags go after --, as in `-- --lr 1e-4`" if "fairseq_flags" in args else ""
        subparsers.choices[args.command].error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    try:
        with needing_space(f"setie {args.command}"), needing_full_install():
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


@contextmanager
def _stdout_in_utf8() -> Iterator[None]:
    stdout = sys.stdout
    if not isinstance(stdout, io.TextIOWrapper):  # a notebook's takes text as it is
        yield
        return
    encoding, errors = stdout.encoding, stdout.errors
    stdout.reconfigure(encoding="utf-8")
    try:
        yield
    finally:
        with suppress(OSError, ValueError):  # it is full, broken or closed, and that has been reported
            stdout.reconfigure(encoding=encoding, errors=errors)
