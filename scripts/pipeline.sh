#!/usr/bin/env bash
# usage: pipeline.sh WORK PREPARE_OPTION... [-- TRAIN_FLAG... [-- GENERATE_FLAG...]]
#
# setie prepare, fairseq-train, and fairseq-generate on the test split (or else on the validation split).
# WORK gets data/, checkpoints/, predictions.jsonl and the logs. The same command resumes an interrupted run.
set -euo pipefail
[[ $# -ge 2 ]] || { sed -n '2,5s/^# \?//p' "$0" >&2; exit 2; }
PATH=$(cd "$(dirname "$0")/.." && pwd)/.venv/bin:$PATH

work=$1 stage=0 prepare=() train=() generate=()
shift
for word in "$@"; do
  if [[ $word == -- ]]; then stage=$((stage + 1))
  elif ((stage == 0)); then prepare+=("$word")
  elif ((stage == 1)); then train+=("$word")
  else generate+=("$word")
  fi
done

mkdir -p "$work"
options="${prepare[*]} -- ${train[*]-}"
if [[ -f $work/options && $(<"$work/options") != "$options" && -e $work/checkpoints/checkpoint_last.pt ]]; then
  echo "$work holds a run with other options; choose another folder, or delete it" >&2
  exit 1
fi
setie prepare "${prepare[@]}" --out "$work/data" --overwrite
echo "$options" >"$work/options"

task=("$work/data" --user-dir fairseq_setie --task set_extraction) model=(--arch setie --criterion set_loss)
if grep -q '"target_format": "bio"' "$work/data/setie-data.json"; then
  task[4]=tagging model=(--arch crf_tagger --criterion crf_focal)
fi
fairseq-train "${task[@]}" "${model[@]}" --save-dir "$work/checkpoints" \
  ${train[@]+"${train[@]}"} | tee -a "$work/train.log" >&2

[[ -f $work/data/test.gold.idx ]] && split=test || split=valid
fairseq-generate "${task[@]}" --path "$work/checkpoints/checkpoint_best.pt" --gen-subset $split \
  --records "$work/predictions.jsonl" --overwrite ${generate[@]+"${generate[@]}"} >"$work/generate.log"
tail -n 1 "$work/generate.log"
