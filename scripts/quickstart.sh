#!/usr/bin/env bash
# Trains on the bundled reviews, prints the F1 on held-out ones, and extracts triplets from new sentences.
# Arguments go to `setie train`.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
source .venv/bin/activate

reviews=examples/reviews model=runs/quickstart
setie train --train $reviews/train.jsonl --valid $reviews/valid.jsonl --test $reviews/test.jsonl \
  --epochs 3 --out $model --overwrite "$@"
python examples/extract.py $model <$reviews/new.txt
echo "The model is in $model. To use it: source .venv/bin/activate; setie extract $model FILE" >&2
