import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from tiny import ROOT

from fairseq_setie import SetieError
from fairseq_setie.io.outputs import locked
from fairseq_setie.training import child

HOLD_A_LOCK = """
import pathlib, time, fairseq_setie.io.outputs as outputs
with outputs.locked(pathlib.Path("out")):
    print("holding")
    time.sleep(600)
"""
MISS_AN_INTERRUPT = """
import signal
signal.signal(signal.SIGINT, lambda number, _, set=signal.signal, usual=signal.getsignal(2): set(number, usual))
"""
"""As if the first came just before a wait began, which it then does not end."""


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("from fairseq_setie import SetieError; raise SetieError('refused')", SetieError, "^refused$"),
        ("open('/no/such/file')", SetieError, "No such file"),
        ("raise SystemExit('stopped')", SetieError, "^stopped$"),
        ("raise SystemExit(0)", SetieError, "without training"),
        ("import argparse; argparse.ArgumentParser('x').parse_args(['-y'])", SetieError, "x: unrecognized .* -y"),
        ("import os; os.kill(os.getpid(), 9)", SetieError, "killed by signal 9"),
        ("1 / 0", RuntimeError, "ZeroDivisionError"),
    ],
)
def test_however_the_child_fails_the_caller_gets_an_exception(code, error, message):
    with pytest.raises(error, match=message):
        child.call(exec, code)


def test_all_output_goes_to_the_callers_stderr(capsys):
    child.call(exec, "import os; print('北京'); os.write(2, b'from C')")
    assert capsys.readouterr() == ("", "北京\nfrom C")


def test_the_child_runs_the_callers_copy_of_the_package(tmp_path, monkeypatch, capsys):
    (tmp_path / "fairseq_setie").mkdir()
    (tmp_path / "fairseq_setie" / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    child.call(exec, "import fairseq_setie; print(fairseq_setie.__version__)")
    assert capsys.readouterr().err == f"{sys.modules['fairseq_setie'].__version__}\n"


@pytest.mark.parametrize(
    ("kill", "number", "first"),
    [
        (os.kill, signal.SIGINT, ""),
        (os.killpg, signal.SIGINT, ""),
        (os.kill, signal.SIGKILL, ""),
        pytest.param(os.kill, signal.SIGINT, MISS_AN_INTERRUPT, id="missed"),
    ],
)
def test_the_child_clears_up_and_ends_with_its_caller(kill, number, first, tmp_path):
    """The child holds the writing end of a named pipe, so reading that waits for its end."""
    os.mkfifo(alive := tmp_path / "alive")
    job = f"import os; os.open('alive', os.O_WRONLY)\n{first}{HOLD_A_LOCK}"
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    code += f"from fairseq_setie.training import child; child.call(exec, {job!r})"
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(ROOT)}, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, **options) as caller:
        with alive.open() as pipe:
            assert caller.stderr.readline() == b"holding\n"
            with pytest.raises(SetieError, match="another run"), locked(tmp_path / "out"):
                pass
            kill(caller.pid, number)
            pipe.read()
        assert (b"KeyboardInterrupt" in caller.stderr.read()) == (number == signal.SIGINT)
    assert list(Path(tmp_path).iterdir()) == [alive]
