#!/usr/bin/env bash
# usage: gpu_check.sh [ASTE_FOLDER]
#
# Runs the tests that need a GPU, trains three models, and ends with the tables of both benchmarks.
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
export HF_HUB_OFFLINE=1 CUDA_VISIBLE_DEVICES=${CUDA_VISIBLE_DEVICES:-0}
device=$(python -c 'import torch; print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")' 2>/dev/null) ||
  { echo "torch finds no GPU here" >&2; exit 1; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

trained() { # TARGET BACKBONE FLAG...
  backbone=$(python benchmarks/stand_in.py "$2" "$work/$1.backbone" "$train" $format)
  [[ $backbone == "$2" ]] && weights=pretrained || weights=random
  echo "\`$1\` started from $weights weights of $2." >"$work/$1.origin"
  setie prepare --train "$train" --format $format --target "$1" --backbone "$backbone" --out "$work/$1.data"
  fairseq-train "$work/$1.data" --user-dir fairseq_setie --task set_extraction --arch setie --criterion set_loss \
    --disable-validation --no-save-optimizer-state --save-dir "$work/$1.checkpoints" "${@:3}" >/dev/null
  setie export "$work/$1.checkpoints/checkpoint_last.pt" "$work/$1"
}

pytest -q -k cuda tests/{compute,models,plugin,set_learning,retrieval/test_rerankers.py} >"$work/tests" 2>&1 &
tests=$!
trained spans FacebookAI/roberta-base &
spans=$!
trained pointer facebook/bart-base &
pointer=$!
trained rebel facebook/bart-base --max-epoch 4
wait $spans
wait $pointer
wait $tests || { cat "$work/tests"; exit 1; }

echo "$device. Tests: $(tail -n 1 "$work/tests")"
cat "$work"/*.origin
python benchmarks/training.py "$work"/{spans,pointer}.data --updates 40
echo
python benchmarks/extraction.py "$work"/{spans,pointer,rebel} "$test" --format $format
