#!/usr/bin/env bash
# usage: retrieval_ner_paper.sh TRAIN DEV TEST CORPUS... [-- TRAIN_OPTION...]
#
# The official submission of the retrieval-augmented NER paper. TRAIN, DEV and TEST are MultiCoNER II's files; the
# corpora are KILT's kilt_knowledgesource.json and MS MARCO's msmarco-docs.tsv.gz. Writes RUNS/paper/en.pred.conll.
# It has been run only at small scale, with ENCODER and RERANKER naming smaller models. The same command resumes.
set -euo pipefail
[[ $# -ge 4 ]] || { sed -n '2,6s/^# \?//p' "$0" >&2; exit 2; }
PATH=$(cd "$(dirname "$0")/.." && pwd)/.venv/bin:$PATH
work=${RUNS:-runs}/paper splits=("$1" "$2" "$3") corpora=()
shift 3
while [[ $# -gt 0 && $1 != -- ]]; do corpora+=("$1"); shift; done
[[ $# == 0 ]] || shift

retrieval=(--documents 5 --candidates 5 --preselect sample --passages 2 --passage-words 100
  --reranker "${RERANKER:-castorini/monot5-base-msmarco}")
[[ -d $work/index ]] || setie index "${corpora[@]}" --out "$work/index"
for split in 0:train 1:dev 2:test; do
  [[ -f $work/${split#*:}.jsonl ]] ||
    setie retrieve "$work/index" "${splits[${split%:*}]}" --format conll "${retrieval[@]}" --out "$work/${split#*:}.jsonl"
done

# For the best ablation, use --candidates 15 above, and --context 384 and --class-weights softmax here.
[[ -d $work/model ]] ||
  setie train --train "$work/train.jsonl" --valid "$work/dev.jsonl" --out "$work/model" --target bio --context 256 \
    --backbone "${ENCODER:-google-bert/bert-large-uncased}" "${retrieval[@]}" "$@" \
    -- --lr 1e-5 --dropout 0.4 --focal-weight 0.6 --focal-on-context --average 0 --train-embeddings \
    --best-checkpoint-metric loss

setie extract "$work/model" "$work/dev.jsonl" | setie score "$work/dev.jsonl" - --macro
setie extract "$work/model" "$work/test.jsonl" --to tags --out "$work/en.pred.conll" --overwrite
