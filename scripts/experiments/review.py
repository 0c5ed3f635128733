"""Simulates both uses of `setie review` on an annotated set, and prints the outcome as a line of JSON.

    python scripts/experiments/review.py labelling|errors SET SEED [--backbone NAME]

labelling  Test F1 with 400 random labels, and with 100 random ones and then two rounds of 100 that `review` chose.
errors     The share of corrupted records among the top 5% of the list, with 5% of the objects corrupted.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from random import Random

from splits import files

from fairseq_setie import Argument, Extractor, Object, Record, formats
from fairseq_setie.review.choosing import worth_labelling
from fairseq_setie.review.folds import FOLDS, cross_validated
from fairseq_setie.review.suspects import suspects
from fairseq_setie.scoring import Rule, evaluate
from fairseq_setie.text.words import words_of
from fairseq_setie.training.options import TrainOptions
from fairseq_setie.training.process import as_command
from fairseq_setie.training.running import train

ROUND, SHARE = 100, 0.05
FAULTS = "relabelled", "dropped", "widened", "moved"


def labelling(splits: dict[str, list[Record]], args: argparse.Namespace, folder: Path) -> dict:
    """No model sees the validation split, as its labels would have to be counted too."""
    pool, scores = Random(args.seed).sample(splits["train"], len(splits["train"])), {}

    def model_of(name: str, records: list[Record]) -> Extractor:
        if not (folder / name).exists():
            train(TrainOptions(records, out=folder / name, backbone=args.backbone, seed=args.seed))
        model = Extractor.load(folder / name)
        scores[name] = {
            split: round(evaluate(gold, model.extract(gold), Rule.for_gold(gold))[0].counts.f1, 2)
            for split, gold in splits.items()
            if split != "train"
        }
        return model

    labelled = pool[:ROUND]
    model = model_of(f"random.{ROUND}", labelled)
    for _ in range(2):
        rest = [record for record in pool if record not in labelled]
        labelled += [rest[index] for index in worth_labelling(model.stream(rest, threshold=0), ROUND)]
        model = model_of(f"chosen.{len(labelled)}", labelled)
    for count in 3 * ROUND, 4 * ROUND:
        model_of(f"random.{count}", pool[:count])
    return scores


def corrupted(records: list[Record], random: Random) -> tuple[list[Record], dict[int, str]]:
    """`records` with `SHARE` of their objects changed, each by one of `FAULTS`; and the fault by record."""
    places = [(index, item) for index, record in enumerate(records) for item in record.objects]
    labels, changed, faults = sorted({(item.kind, item.label) for _, item in places}), list(records), {}

    def faulty(record: Record, item: Object, fault: str) -> list[Object]:
        if fault == "dropped":
            return []
        if fault == "relabelled":
            others = [label for kind, label in labels if kind == item.kind and label != item.label]
            return [replace(item, label=random.choice(others))]
        arguments, words = list(item.arguments), list(words_of(record))
        old = arguments[at := random.randrange(len(arguments))]
        ((start, end),) = old.spans
        outside = [word for word in words if word[1] <= start or word[0] >= end] or words
        span = random.choice(outside)
        if fault == "widened":
            nearest = min(outside, key=lambda word: max(word[0] - end, start - word[1]) + random.random())
            span = min(start, nearest[0]), max(end, nearest[1])
        arguments[at] = Argument.at(record.text, old.role, [span], old.type)
        return [replace(item, arguments=tuple(arguments))]

    for index, item in random.sample(places, round(SHARE * len(places))):
        record, faults[index] = changed[index], random.choice(FAULTS)
        others = [each for each in record.objects if each is not item]
        changed[index] = replace(record, objects=(*others, *faulty(record, item, faults[index])))
    return changed, faults


def errors(splits: dict[str, list[Record]], args: argparse.Namespace, folder: Path) -> dict:
    records, faults = corrupted(splits["train"], Random(args.seed))
    if not (kept := folder / "predicted.jsonl").exists():
        formats.write(
            cross_validated(records, FOLDS, folder / "folds", Extractor.load, args.seed, backbone=args.backbone), kept
        )
    ranked = suspects(evaluate(records, list(formats.read(kept)), Rule.for_gold(records)))
    top = [faults.get(index) for index in ranked[: round(SHARE * len(records))]]
    shares = {"corrupted": len(faults) / len(records), "of the top": 1 - top.count(None) / len(top)}
    return {name: round(100 * share, 1) for name, share in shares.items()} | {each: top.count(each) for each in FAULTS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("use", choices=("labelling", "errors"))
    parser.add_argument("set", help="a name from plan.txt")
    parser.add_argument("seed", type=int)
    parser.add_argument("--backbone")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--runs", type=Path, default=Path("runs/review"), help="the same command resumes from there")
    args = parser.parse_args()
    folder = args.runs / f"{args.use}.{args.set}.{args.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    format, contents = files(args.set, args.data)
    for split, content in contents.items():
        (folder / split).write_bytes(content)
    splits = {split: list(formats.read(folder / split, format)) for split in contents}
    with as_command():
        outcome = (labelling if args.use == "labelling" else errors)(splits, args, folder)
    print(json.dumps({"use": args.use, "set": args.set, "seed": args.seed} | outcome))


if __name__ == "__main__":
    main()
