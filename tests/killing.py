"""`setie` in a child process that gets SIGKILL at a chosen change to the disk."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from pathlib import Path

# Children are forked from a server that has imported these, so each starts at once.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "fairseq_cli.train",
        "fairseq_setie.plugin",
        "torch._dynamo",
        "transformers.models.auto.tokenization_auto",
        "transformers.models.bart.modeling_bart",
    ]
)


def setie(folder, *arguments, kill_at=None):
    """Runs in `folder`. Returns the exit status, the output, and the changes that were begun, as "rename NAME".

    With `kill_at`, the process is killed just before the change of that index, or in the middle of it if it is a write.
    """
    log, changes = folder.with_name("log"), folder.with_name("changes")
    child = _CONTEXT.Process(target=_run, args=(folder, list(map(str, arguments)), kill_at, log, changes))
    child.start()
    child.join()
    return child.exitcode, log.read_text(), changes.read_text().splitlines()


def _run(folder, arguments, kill_at, log, changes):
    from tqdm import tqdm

    from fairseq_setie.cli import main

    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed child would leak
    os.chdir(folder)
    tempfile.tempdir = str(folder)
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    listed, count = changes.open("w", buffering=1), 0

    def watch(event, details):
        nonlocal count
        writes = event == "open" and details[2] & os.O_WRONLY and not isinstance(details[0], int)
        if not writes and event not in ("os.mkdir", "os.link", "os.rename", "os.remove", "os.rmdir"):
            return
        path = Path(os.fsdecode(details[1 if event in ("os.link", "os.rename") else 0]))
        if not path.absolute().is_relative_to(folder) or path == folder:
            return
        listed.write(f"{'write' if writes else event[3:]} {path.name}\n")
        count += 1
        if count - 1 == kill_at:
            if writes:
                path.write_bytes(b"PK\3\4 and no more")
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    sys.exit(main(arguments))
