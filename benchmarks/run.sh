#!/usr/bin/env bash
# usage: run.sh [DATA_ROOT [WORK]]
#
# Prints the tables of docs/performance.md, for this project and its peers: run `scripts/setup.sh bench` first.
# DATA_ROOT (default: data) needs aste-v2, multiconer2, phee and redocred from get_data.sh. The models that are timed
# are trained once, into WORK (default: runs/benchmarks). Nothing else should run meanwhile.
set -euo pipefail
here=$(dirname "$0")
PATH=$here/../.venv/bin:$PATH
data=${1:-data} work=${2:-runs/benchmarks}
aste=$data/aste-v2/14res
splits=(--train "$aste/train_triplets.txt" --valid "$aste/dev_triplets.txt" --format aste)
briefly=(--orderings 1 --negatives 0)

trained() { [[ -d $work/$1 ]] || setie train --out "$work/$1" "${@:2}" >&2; }
trained spans "${splits[@]}"
trained pointer "${splits[@]}" --target pointer --epochs 4
trained rebel "${splits[@]}" --target rebel --epochs 4 "${briefly[@]}" -- --validate-interval 4 --save-interval 4
trained sel "${splits[@]}" --target sel --backbone google-t5/t5-small --epochs 2 "${briefly[@]}" -- --disable-validation
trained text2event --train "$data/phee/eeqa/dev.json" --format dygie --target text2event --backbone google-t5/t5-small \
  --epochs 2 "${briefly[@]}" -- --disable-validation
trained bio --train "$data/multiconer2/en-dev.conll" --format conll --target bio --backbone sentence-transformers/all-MiniLM-L6-v2 \
  --epochs 4
setie prepare "${splits[@]}" --test "$aste/test_triplets.txt" --target pointer --negatives 0 --out "$work/data" --overwrite
# The pointer model again, as a checkpoint.
[[ -f $work/checkpoints/checkpoint_last.pt ]] || fairseq-train "$work/data" --user-dir fairseq_setie --task set_extraction \
  --arch setie --criterion set_loss --start-from "$work/pointer" --lr 0 --max-update 1 --disable-validation \
  --save-dir "$work/checkpoints" >&2

python "$here/training.py" "$work/data"
echo
python "$here/extraction.py" "$work/pointer" "$work/rebel" "$aste/test_triplets.txt"
echo
python "$here/interfaces.py" "$data" "$work"/{pointer,rebel,sel,text2event,bio} \
  --checkpoint "$work/data" "$work/checkpoints/checkpoint_last.pt"
