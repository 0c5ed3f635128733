#!/usr/bin/env bash
# usage: test_light.sh [PYTHON...]
#
# Makes the light install in a new environment for each interpreter, and uses it outside the checkout: its size, each
# of its commands, and then the server. The defaults are python3.10 to python3.13.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
[[ $# -gt 0 ]] || set -- python3.1{0,1,2,3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH

check() {
  pip() { bin/python -m pip --quiet --disable-pip-version-check "$@"; }
  megabytes() { echo $(($(du -sk . | cut -f1) * 1024 / 1000000)); }
  empty=$(megabytes)
  mkdir clone
  cp -r "$root"/{fairseq_setie,README.md,pyproject.toml,setup.cfg,setup.py} clone
  pip install --no-deps -r "$root/requirements-light.txt" ./clone
  rm -r clone
  echo "$(bin/python --version): $(megabytes) MB, of which $empty were there before; $(pip freeze | grep ^onnx)"
  [[ $(megabytes) -lt 200 ]]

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

for python in "$@"; do
  "$python" -m venv --clear "$work/venv"
  (cd "$work/venv"; check)
done
echo "the light install works"
