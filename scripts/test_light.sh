#!/usr/bin/env bash
# usage: test_light.sh [PYTHON]
#
# Makes the light install in a new environment, and uses it outside the checkout: its size, each of its commands, and
# then the server. The default interpreter is that of .python-version.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH

check() {
  pip() { bin/python -m pip --quiet --disable-pip-version-check "$@"; }
  megabytes() { echo $(($(du -sk . | cut -f1) * 1024 / 1000000)); }
  empty=$(megabytes)
  mkdir clone
  cp -r "$root"/{fairseq_setie,fairseq_setie_hook.*,README.md,pyproject.toml,setup.cfg,setup.py} clone
  pip install --no-deps -c "$root/constraints.txt" -r "$root/requirements-light.txt" ./clone
  rm -r clone
  bin/python -c 'import sys; sys.modules["fairseq_setie_hook"]' # which fairseq's commands need in a full install
  echo "$(bin/python --version): $(megabytes) MB, of which $empty were there before; $(pip freeze | grep ^onnx)"
  [[ $(($(megabytes) - empty)) -lt 200 ]]

  for model in spans tagger; do
    bin/python "$root/tests/onnx_sample.py" $model $model
    bin/setie info $model | grep "ONNX Runtime" >/dev/null
    bin/setie extract $model $model/expected.jsonl --out $model.jsonl
    bin/setie score $model/expected.jsonl $model.jsonl | tail -1 | grep F1=100.00 >/dev/null
  done
  bin/setie convert spans.jsonl --out spans.csv
  bin/setie report spans.jsonl --out report.html

  pip install fastapi prometheus-client uvicorn
  bin/setie serve spans --port 0 2>log &
  trap 'kill $!' EXIT
  until url=$(grep -o 'http://[0-9.:]*' log); do kill -0 $!; sleep 0.2; done
  curl -sS --fail --noproxy '*' "$url/extract" -H 'Content-Type: application/json' -d '{"texts": ["The soup was cold."]}' |
    grep '"score"' >/dev/null
}

"${1:-python$(<"$root/.python-version")}" -m venv "$work/venv"
(cd "$work/venv"; check)
echo "the light install works"
