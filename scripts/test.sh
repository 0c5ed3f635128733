#!/usr/bin/env bash
# Lint, types and tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
source .venv/bin/activate

ruff check .
ruff format --check .
mypy
pytest -q "$@"
