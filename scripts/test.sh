#!/usr/bin/env bash
# Lint, types, import layers and tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
source .venv/bin/activate

ruff check .
ruff format --check .
mypy
lint-imports --no-cache --no-logo
pytest -q "$@"
