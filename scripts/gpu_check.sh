#!/usr/bin/env bash
# usage: gpu_check.sh [ASTE_FOLDER]
#
# Runs the tests that need a GPU, then the benchmarks of training and extraction, and ends with their tables.
# It needs no network: the data is by default the bundled example, and a backbone that is not in the Hugging Face cache
# gets random weights. ASTE_FOLDER is one set of ASTE-V2, such as data/aste-v2/14res.
set -euo pipefail
if (($#)); then
  aste=$(realpath "$1")
  format=aste train=$aste/train_triplets.txt test=$aste/test_triplets.txt
else
  format=jsonl train=examples/reviews/train.jsonl test=examples/reviews/test.jsonl
fi
cd "$(dirname "$0")/.."
PATH=$PWD/.venv/bin:$PATH
export HF_HUB_OFFLINE=1
device=$(python -c 'import torch; print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")' 2>/dev/null) ||
  { echo "torch finds no GPU here" >&2; exit 1; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

trained() { # TARGET BACKBONE OPTION...
  backbone=$(python benchmarks/stand_in.py "$2" "$work/$1.backbone" "$train" $format)
  [[ $backbone == "$2" ]] && weights=pretrained || weights=random
  echo "\`$1\` started from $weights weights of $2." >"$work/$1.origin"
  setie train --train "$train" --format $format --target "$1" --backbone "$backbone" --out "$work/$1" --keep-work "${@:3}" \
    -- --disable-validation --no-save-optimizer-state >&2
}

pytest -q -k cuda tests/{compute,models,plugin,set_learning,retrieval/test_rerankers.py} >"$work/tests" 2>&1 &
tests=$!
trained spans FacebookAI/roberta-base &
spans=$!
trained pointer facebook/bart-base &
pointer=$!
trained rebel facebook/bart-base --epochs 4 --orderings 1 --negatives 0
wait $spans
wait $pointer
wait $tests || { cat "$work/tests"; exit 1; }

{
  echo "$device. Tests: $(tail -n 1 "$work/tests")"
  cat "$work"/*.origin
  python benchmarks/training.py "$work"/{spans,pointer}.work/data --updates 40
  echo
  python benchmarks/extraction.py "$work"/{spans,pointer,rebel} "$test" --format $format
} | tee "$work/tables" >&2
cat "$work/tables"
