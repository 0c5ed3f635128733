#!/usr/bin/env bash
# Builds .venv with the tested versions. Needs Python 3.10 to 3.12 (set PYTHON to choose one) and a C++ compiler.
# `setup.sh bench` adds the peers that the benchmarks time.
set -euo pipefail
cd "$(dirname "$0")/.."

stamp=$({ pwd; echo "$*"; cat setup.py constraints.txt scripts/setup.sh; } | cksum)
[[ -f .venv/stamp && $(<.venv/stamp) == "$stamp" ]] && exit 0

if [[ ! -x .venv/bin/python ]]; then
  for python in ${PYTHON:-python3 python3.12 python3.11 python3.10} ""; do
    [[ $python ]] || { echo "this needs Python 3.10, 3.11 or 3.12; set PYTHON to one" >&2; exit 1; }
    "$python" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 13))' 2>/dev/null && break
  done
  "$python" -m venv .venv
fi

echo "installing into .venv, which takes a few minutes the first time" >&2
install() { .venv/bin/python -m pip install --quiet --constraint constraints.txt "$@" >&2; }
install --upgrade pip setuptools wheel
# The port compiles against torch. Built in isolation, it would download a second one.
install torch numpy cython
if .venv/bin/python -c 'import sys; sys.exit(sys.version_info >= (3, 11))'; then
  # The upstream release must be built in isolation: if it finds torch, it adds extensions that do not compile.
  install --no-deps fairseq
fi
install --no-build-isolation --editable ".[retrieval,dev${1:+,$1}]"
# fairseq looks for a --user-dir beside itself, where an editable install puts nothing.
ln -sfn "$PWD/fairseq_setie" "$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/fairseq_setie"
echo "$stamp" >.venv/stamp
