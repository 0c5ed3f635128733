#!/usr/bin/env bash
# usage: run.sh [DATA_ROOT [WORK]]
#
# Prints the CPU's tables of docs/performance.md, for this project and its peers: run `scripts/setup.sh bench` first.
# DATA_ROOT (default: data) needs aste-v2, multiconer2 and redocred from get_data.sh. The models that are timed
# are trained once, into WORK (default: runs/benchmarks). Nothing else should run meanwhile.
set -euo pipefail
here=$(dirname "$0")
PATH=$(cd "$here/.." && pwd)/.venv/bin:$PATH
data=${1:-data} work=${2:-runs/benchmarks}
aste=$data/aste-v2/14res
test=$aste/test_triplets.txt
splits=(--train "$aste/train_triplets.txt" --valid "$aste/dev_triplets.txt" --format aste)
briefly=(--orderings 1 --negatives 0)

trained() { [[ -d $work/$1 ]] || setie train --out "$work/$1" "${@:2}" >&2; }
trained spans "${splits[@]}"
for target in pointer rebel; do
  trained $target "${splits[@]}" --target $target --epochs 4 "${briefly[@]}" -- --validate-interval 4 --save-interval 4
done
trained sel "${splits[@]}" --target sel --backbone google-t5/t5-small --epochs 2 "${briefly[@]}" -- --disable-validation
trained bio --train "$data/multiconer2/en-dev.conll" --format conll --target bio --backbone sentence-transformers/all-MiniLM-L6-v2 \
  --epochs 4
for target in spans pointer; do
  [[ -d $work/$target.data ]] || setie prepare "${splits[@]}" --test "$test" --target $target --out "$work/$target.data"
done
# The spans model again, as a checkpoint.
checkpoint=$work/checkpoints/checkpoint_last.pt
[[ -f $checkpoint ]] || fairseq-train "$work/spans.data" --user-dir fairseq_setie --task set_extraction --arch setie \
  --criterion set_loss --start-from "$work/spans" --lr 0 --max-update 1 --disable-validation --save-dir "$work/checkpoints" >&2

timed() { echo; python "$here/$1.py" "${@:2}"; }
timed training "$work"/{spans,pointer}.data --updates 4
timed extraction "$work"/{spans,pointer,rebel} "$test"
timed engines "$work/spans" "$test" --format aste --work "$work" --repeats 1
timed serving throughput "$work/spans" "$data/aste-v2/14lap/test_triplets.txt" --format aste --rounds 2
timed behaviour "$work/spans" "$data/aste-v2/14lap/test_triplets.txt" --format aste --time
timed reranking "$data/multiconer2/en-dev.conll"
timed interfaces "$data" "$work"/{spans,pointer,rebel,sel,bio} --checkpoint "$work/spans.data" "$checkpoint"
