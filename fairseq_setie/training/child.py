"""Running a function in a fresh Python process, which ends when its caller does.

fairseq seeds the random generators, keeps state on its functions and modules, and for several GPUs starts processes
that import the caller's `__main__` again. A process of its own keeps all that from a notebook or a script, and frees
the GPU's memory at the end.
"""

import argparse
import codecs
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NoReturn

from ..errors import SetieError
from ..io.files import needing_space
from .process import as_command

_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(sys.argv[1])"
_PACKAGE = Path(__file__).parents[1]
_GRACE = 10
"""The seconds that an interrupted child has for clearing up."""


def call[T](function: Callable[[T], None], argument: T) -> None:
    """Run `function(argument)` in a child process. All that it prints goes to `sys.stderr`.

    Raises `SetieError` where a command would stop with a message, and `RuntimeError` where it would crash.
    """
    with tempfile.TemporaryDirectory() as folder:
        outcome = Path(folder) / "outcome"
        status = _run([sys.executable, "-u", "-c", _START, str(outcome), *_search_path()], (function, argument))
        if not outcome.is_file():
            how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
            raise SetieError(f"the process that did the work {how}; if memory ran out, free some and call again")
        if error := pickle.loads(outcome.read_bytes()):
            raise error


def _search_path() -> list[str]:
    """`sys.path`, such that it leads to this copy of the package even after a change of folder."""
    spec = PathFinder.find_spec(_PACKAGE.name)
    is_found = spec is not None and spec.origin == str(_PACKAGE / "__init__.py")
    return [*map(str, sys.path if is_found else [_PACKAGE.parent, *sys.path])]


def _run(command: list[str], job: object) -> int:
    """The job goes down the child's stdin, which then stays open for as long as the child is wanted."""
    terminal = sys.stderr is sys.__stderr__ and sys.stderr is not None and sys.stderr.isatty()  # it can show bars
    output, encoding = (sys.stderr, {}) if terminal else (subprocess.PIPE, {"PYTHONIOENCODING": "utf-8"})
    child = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=output, stderr=subprocess.STDOUT, env=os.environ | encoding
    )
    assert child.stdin
    try:
        with suppress(BrokenPipeError):  # its output will say why it did not start
            pickle.dump(job, child.stdin)
            child.stdin.flush()
        return _wait(child)
    finally:
        try:
            with suppress(BrokenPipeError):
                child.stdin.close()
            _wait(child)
        finally:  # after a second interrupt
            child.kill()
            child.__exit__(None, None, None)


def _wait(child: subprocess.Popen[bytes]) -> int:
    """Pass on the child's output until it ends. A notebook shows only what goes through `sys.stderr`."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    while child.stdout and (chunk := os.read(child.stdout.fileno(), 2**16)):
        print(decoder.decode(chunk), end="", file=sys.stderr, flush=True)
    return child.wait()


def serve(outcome: str) -> None:
    """The child's side: run the job, and write to the file `outcome` what the caller is to raise, or None."""
    error: BaseException | None = None
    try:
        signal.signal(signal.SIGINT, _interrupt_once)
        argparse.ArgumentParser.error = _refuse_flags  # type: ignore[method-assign, assignment]
        function, argument = _receive_job()
        with as_command(), needing_space("fairseq_setie"):
            function(argument)
    except KeyboardInterrupt:
        error = KeyboardInterrupt()
    except (SetieError, OSError) as refusal:
        error = SetieError(str(refusal))
    except SystemExit as stop:
        error = SetieError(stop.code if isinstance(stop.code, str) else "fairseq-train stopped without training")
    except Exception:
        error = RuntimeError(f"the process that did the work failed:\n{traceback.format_exc()}")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for process in multiprocessing.active_children():  # one for each GPU, which the interrupt may not have reached
        process.kill()
    with suppress(FileNotFoundError):  # the caller has gone
        Path(outcome).write_bytes(pickle.dumps(error))


def _receive_job() -> Any:
    """Read it from stdin, and watch for the end of that pipe, which nothing else may read from then on."""
    pipe = os.dup(0)
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)
    with open(pipe, "rb", closefd=False) as file:
        job = pickle.load(file)
    threading.Thread(target=_stop_at_end_of, args=[pipe], daemon=True).start()
    return job


def _stop_at_end_of(pipe: int) -> None:
    """The pipe ends when the caller is interrupted or killed."""
    os.read(pipe, 1)
    for _ in range(_GRACE):  # a signal that comes just before a wait begins does not end it
        if hasattr(signal, "pthread_kill"):  # this also ends a wait of the main thread
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        else:
            signal.raise_signal(signal.SIGINT)
        time.sleep(1)
    os._exit(1)


def _interrupt_once(*_: object) -> NoReturn:
    """Ctrl-C arrives twice: from the terminal, and from the caller. The second must not stop the clearing up."""
    signal.signal(signal.SIGINT, lambda *_: None)
    raise KeyboardInterrupt


def _refuse_flags(parser: argparse.ArgumentParser, message: str) -> NoReturn:
    """In place of printing some hundred flags and exiting, as fairseq's parsers would."""
    raise SetieError(f"{parser.prog}: {message}")
