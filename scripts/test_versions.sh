#!/usr/bin/env bash
# usage: test_versions.sh [PYTHON...] [-- PYTEST_ARGUMENT...]
#
# Runs the tests on a copy of the checkout, in a new environment for each interpreter. The defaults are python3.10,
# which gets the upstream fairseq 0.12.2, and python3.12. Set WORK to a folder to keep the environments for the next run.
set -euo pipefail
root=$(dirname "$0")/..

pythons=()
while [[ $# -gt 0 && $1 != -- ]]; do pythons+=("$1"); shift; done
[[ $# -eq 0 ]] || shift
[[ ${#pythons[@]} -gt 0 ]] || pythons=(python3.10 python3.12)
for python in "${pythons[@]}"; do
  "$python" -c '' 2>/dev/null || { echo "$python does not run; name the interpreters to test with" >&2; exit 2; }
done
if [[ -z ${WORK-} ]]; then
  WORK=$(mktemp -d)
  trap 'rm -rf "$WORK"' EXIT
fi

status=0 results=()
for python in "${pythons[@]}"; do
  version=$("$python" -c 'import platform; print(platform.python_version())')
  copy=$WORK/python-$version
  mkdir -p "$copy"
  find "$copy" -mindepth 1 -maxdepth 1 ! -name .venv -exec rm -rf {} +
  git -C "$root" ls-files -z --cached --others --exclude-standard | tar -C "$root" -cf - --null -T - | tar -C "$copy" -xf -
  if PYTHON=$("$python" -c 'import sys; print(sys.executable)') "$copy/scripts/setup.sh" &&
    (cd "$copy" && .venv/bin/python -m pytest -q "$@"); then
    results+=("Python $version: passed, with $("$copy/.venv/bin/pip" freeze | grep -E '^(fairseq|torch=|transformers)' | xargs)")
  else
    results+=("Python $version: FAILED") status=1
  fi
done
printf '%s\n' "${results[@]}"
exit $status
