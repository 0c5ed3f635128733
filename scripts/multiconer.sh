#!/usr/bin/env bash
# usage: multiconer.sh ROW...     crf, focal or context, with or without "-augmented"; bert-base; spans or spans-context
#
# The rows of the MultiCoNER II table in docs/results.md. The best epoch is chosen on a tenth of the training file, and
# scored on dev, clean and with typos. DATA (default: data) holds multiconer2/; CORPUS is what context comes from.
# RUNS (default: runs) gets the rest. The same command resumes an interrupted run.
set -euo pipefail
[[ $# -ge 1 ]] || { sed -n '2,6s/^# \?//p' "$0" >&2; exit 2; }
PATH=$(cd "$(dirname "$0")/.." && pwd)/.venv/bin:$PATH
data=${DATA:-data}/multiconer2 work=${RUNS:-runs}/multiconer

mkdir -p "$work"
setie convert "$data/en-dev.conll" --format conll --out "$work/clean.jsonl" --overwrite
setie convert "$work/clean.jsonl" --typos 0.2 --out "$work/typos.jsonl" --overwrite

for row in "$@"; do
  train=("$data/en-train.conll" --format conll) index=() retrieval=(--passages 2)
  options=(--target bio --backbone sentence-transformers/all-MiniLM-L6-v2 --epochs 4)
  flags=(--best-checkpoint-metric macro_f1)
  if [[ $row == *-augmented ]]; then options+=(--typos 0.1) retrieval+=(--titles --spelling); fi
  case ${row%-augmented} in
    crf) ;;
    focal | context) flags+=(--focal-weight 0.6) ;;
    bert-base) options+=(--backbone google-bert/bert-base-uncased --epochs 3) flags+=(--batch-size 32 --focal-weight 0.6) ;;
    spans | spans-context)
      setie convert "$data/en-train.conll" --format conll | awk 'NR % 5 == 0' >"$work/fifth.jsonl"
      train=("$work/fifth.jsonl") options=(--target spans) flags=(--batch-size 32) retrieval+=(--titles --reranker none)
      ;;
    *) echo "there is no row $row" >&2; exit 2 ;;
  esac
  if [[ $row == *context* ]]; then
    [[ -d $work/index ]] || setie index "${CORPUS:?name the corpus in CORPUS}" --out "$work/index"
    [[ -f $work/$row.jsonl ]] || setie retrieve "$work/index" "${train[@]}" "${retrieval[@]}" --out "$work/$row.jsonl"
    index=(--index "$work/index") train=("$work/$row.jsonl" --context 128 "${retrieval[@]}")
  fi
  [[ -d $work/$row ]] || setie train --train "${train[@]}" "${options[@]}" --out "$work/$row" -- "${flags[@]}" >&2

  for text in clean typos; do
    found=$work/$row.$text.jsonl
    [[ -f $found ]] || setie extract "$work/$row" "$work/$text.jsonl" ${index[@]+"${index[@]}"} --out "$found"
    setie score "$work/$text.jsonl" "$found" --macro --json |
      python -c 'import json, sys; s = json.load(sys.stdin); print(*sys.argv[1:], "macro %.1f micro %.1f" % (s["macro"]["f1"], s["f1"]))' "$row" $text
  done
done
