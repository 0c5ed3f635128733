"""Times `setie prepare` on one record at the limits, and on one a tenth of its size. No argument has offsets.

    python benchmarks/large_records.py [--backbone NAME] [CASE …]

A CASE is part of a row's name, such as `event` or `repeated`. Times are processor seconds, after the imports. The last
column is the time that `--typos 0.1` adds to each epoch of training, before the record is read afresh.
"""

import argparse
import contextlib
import io
import tempfile
import time
from pathlib import Path
from random import Random

from fairseq_setie import Argument, Object, Record, cli, formats
from fairseq_setie.records import MAX_CHARACTERS, MAX_OBJECTS
from fairseq_setie.typos import misspelt

ROLES = {"entity": ["mention"], "relation": ["head", "tail"], "event": ["trigger", "agent", "place"]}
FILLER = "we then had some more of what they said was good with our old friends from home".split()  # noqa: SIM905
NAMES = [f"{first}{second}" for first in ("ka", "lo", "mi", "nu", "pe", "ro", "si") for second in "bdfgklmnrs"]
PHRASES = {
    "distinct": lambda number, role, random: f"{NAMES[role]} {number}",
    "repeated": lambda number, role, random: NAMES[role],
    "first repeated": lambda number, role, random: f"{NAMES[role]} {number}" if role else NAMES[0],
    "70 names": lambda number, role, random: random.choice(NAMES),
    "one window": lambda number, role, random: NAMES[(number // 70**role + role) % 70],
}
"""For each shape of record, the phrase of an object's argument."""
TARGETS = {
    "entity": ["pointer", "bio", "sel"],
    "relation": ["pointer", "rebel", "sel"],
    "event": ["pointer", "text2event", "sel"],
}


def record(kind, shape, share):
    """Each object has a sentence of its own, except that in "one window" all their phrases stand in the first."""
    random, count, size = Random(0), int(MAX_OBJECTS * share), MAX_CHARACTERS // MAX_OBJECTS
    objects, sentences = [], []
    for number in range(count):
        phrases = [PHRASES[shape](number, role, random) for role in range(len(ROLES[kind]))]
        arguments = tuple(Argument(role, text=phrase) for role, phrase in zip(ROLES[kind], phrases, strict=True))
        objects.append(
            Object(kind, f"label {number // 70 % 72 if kind == 'entity' and shape == 'one window' else 0}", arguments)
        )
        if shape == "one window":
            phrases = NAMES if number == 0 else []
        words = " ".join(["Then", *phrases, *random.choices(FILLER, k=size // 2)])
        sentences.append(words[: size * (2 if number == 0 else 1) - 2].rstrip() + ". ")
    return Record("large", "".join(sentences)[: count * size], tuple(objects))


def timed(run):
    start = time.process_time()
    run()
    return time.process_time() - start


def prepare(large, flags):
    text = " ".join(NAMES)
    arguments = tuple(Argument(each.role, text=name) for each, name in zip(large.objects[0].arguments, NAMES))  # noqa: B905
    small = Record("small", text, (Object(large.objects[0].kind, large.objects[0].label, arguments),))
    with tempfile.TemporaryDirectory() as name, contextlib.redirect_stderr(io.StringIO()) as log:
        train, valid, out = (Path(name) / each for each in ("train.jsonl", "valid.jsonl", "out"))
        formats.write([large], train)
        formats.write([small], valid)
        line, start = ["prepare", "--train", train, "--valid", valid, "--out", out, *flags], time.process_time()
        if cli.main([*map(str, line)]):
            raise SystemExit(log.getvalue())
        return time.process_time() - start


def cases():
    for kind, targets in TARGETS.items():
        for shape in PHRASES:
            if (kind, shape) != ("entity", "first repeated"):
                yield kind, shape, ["--negatives", "0"]
                yield kind, shape, ["--negatives", "0.9"]
        for target in targets[1:]:
            for shape in ("distinct", "repeated", "one window"):
                yield kind, shape, ["--negatives", "0.9", "--target", target]
    yield "event", "distinct", ["--negatives", "0.9", "--nested"]
    yield "event", "one window", ["--negatives", "0.9", "--nested"]
    yield "relation", "one window", ["--negatives", "0.9", "--nested", "--target", "rebel"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--backbone", default="facebook/bart-base", help="only its tokenizer is read")
    parser.add_argument("--encoder", default="google-bert/bert-base-uncased", help="the backbone of --target bio")
    args = parser.parse_args()
    prepare(record("entity", "distinct", 0.01), ["--backbone", args.backbone])  # for the imports
    print("| Record and flags | A tenth | At the limits | Ratio | Typos |\n|---|--:|--:|--:|--:|")
    for kind, shape, flags in cases():
        name = f"{kind}, {shape}, `{' '.join(flags)}`"
        if args.cases and not any(case in name for case in args.cases):
            continue
        backbone = ["--backbone", args.encoder if "bio" in flags else args.backbone]
        tenth, whole = (record(kind, shape, share) for share in (0.1, 1))
        small, large = (prepare(each, flags + backbone) for each in (tenth, whole))
        typos = f"{timed(lambda whole=whole: misspelt(whole, 0.1, Random(0))):.1f}" if flags[-1] == "0" else ""
        print(f"| {name} | {small:.2f} | {large:.1f} | {large / small:.1f} | {typos} |", flush=True)


if __name__ == "__main__":
    main()
