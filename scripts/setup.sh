#!/usr/bin/env bash
# Builds .venv with the tested versions. Needs the Python of .python-version (PYTHON can name it) and a C++ compiler.
# `setup.sh bench` adds the peers that the benchmarks time.
set -euo pipefail
cd "$(dirname "$0")/.."

stamp=$({ pwd; echo "$*"; cat .python-version setup.py constraints.txt scripts/setup.sh; } | cksum)
[[ -f .venv/stamp && $(<.venv/stamp) == "$stamp" ]] && exit 0

python=${PYTHON:-python$(<.python-version)}
version() { "$1" -c 'import sys; print(*sys.version_info[:2], sep=".")' 2>/dev/null; }
[[ $(version "$python") ]] || { echo "this needs Python $(<.python-version); install it, or set PYTHON to it" >&2; exit 1; }
[[ $(version .venv/bin/python) == "$(version "$python")" ]] || "$python" -m venv --clear .venv

echo "installing into .venv, which takes a few minutes the first time" >&2
install() { .venv/bin/python -m pip install --quiet --constraint constraints.txt "$@" >&2; }
install --upgrade pip setuptools wheel
# fairseq compiles against torch. Built in isolation, it would download a second one.
install torch numpy cython
install --no-build-isolation --editable ".[retrieval,dev]"
# Without the constraints, since numba needs an older numpy.
[[ $# -eq 0 ]] || .venv/bin/python -m pip install --quiet --no-build-isolation --editable ".[$1]" >&2
# An editable install puts nothing beside fairseq, where that looks for a --user-dir and Python for a .pth file.
ln -sfn "$PWD"/fairseq_setie{,_hook.pth} "$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"
echo "$stamp" >.venv/stamp
