#!/usr/bin/env bash
# usage: table1.sh COLUMN [TRAIN VALID TEST] [-- PREPARE_OPTION... [-- TRAIN_FLAG...]]
#
# Trains and scores one column of the set-learning paper's Table 1, once for each seed (for ADE, each fold).
# LOSS picks the row: set (default), seq2seq, uniform or setrnn. SEEDS=1,2 replaces the paper's seeds.
# Data is read from DATA (default: data, as get_data.sh leaves it), and runs go to RUNS (default: runs/table1).
set -euo pipefail
here=$(dirname "$0")
PATH=$(cd "$here/.." && pwd)/.venv/bin:$PATH
data=${DATA:-data} loss=${LOSS:-set} given=() prepare=()

row=$(awk -v column="${1:-}" '$1 == column && !/^#/' "$here/table1.txt")
if [[ -z $row ]]; then
  { sed -n '2,6s/^# \?//p' "$0"; echo "Columns:" $(awk '!/^#/ {print $1}' "$here/table1.txt"); } >&2
  exit 2
fi
read -r column files format backbone target kinds orderings lr batch accumulate epochs seeds rule <<<"$row"
shift
while [[ $# -gt 0 && $1 != -- ]]; do given+=("$1"); shift; done
[[ $# -gt 0 ]] && shift
while [[ $# -gt 0 && $1 != -- ]]; do prepare+=("$1"); shift; done
[[ $# -gt 0 ]] && shift
[[ $rule == - ]] && rule=
[[ $target == sel ]] && prepare=(--noise 0.1 ${prepare[@]+"${prepare[@]}"})
train=(--loss "$loss" --lr "$lr" --batch-size "$batch" --update-freq "$accumulate" --max-epoch "$epochs" "$@")
runs=${RUNS:-runs/table1}/$column/$loss seeds=${SEEDS:-$seeds}

# run NAME SEED FORMAT TEST PREPARE_OPTION...
run() {
  local work=$runs/$1 seed=$2 format=$3 test=$4
  shift 4
  "$here/pipeline.sh" "$work" "$@" --test "$test" --format "$format" --backbone "$backbone" --target "$target" \
    --kinds "$kinds" --orderings "$orderings" --negatives 0 --seed "$seed" ${prepare[@]+"${prepare[@]}"} \
    -- --seed "$seed" "${train[@]}" >&2
  setie score "$test" "$work/predictions.jsonl" --format "$format" --kinds "$kinds" ${rule//,/ } >"$work/scores.txt"
  echo "$work: $(tail -n 1 "$work/scores.txt")"
}

for seed in ${seeds//,/ }; do
  if [[ ${#given[@]} -eq 3 ]]; then
    run "seed$seed" "$seed" "$format" "${given[2]}" --train "${given[0]}" --valid "${given[1]}"
  elif [[ $files == - || ${#given[@]} -gt 0 ]]; then
    echo "give the data as: table1.sh $column TRAIN VALID TEST, each in the $format format" >&2
    exit 2
  elif [[ $column == rebel-ade ]]; then
    mkdir -p "$runs"
    for fold in {0..9}; do
      setie convert "$data/${files/\%/$fold}" --format "$format" >"$runs/test$fold.jsonl"
    done
    for fold in {0..9}; do
      cat "$runs"/test[!$fold].jsonl >"$runs/train.jsonl"
      run "seed$seed-fold$fold" "$seed" jsonl "$runs/test$fold.jsonl" --train "$runs/train.jsonl"
    done
  else
    run "seed$seed" "$seed" "$format" "$data/${files/\%/test}" \
      --train "$data/${files/\%/train}" --valid "$data/${files/\%/dev}"
  fi
done
