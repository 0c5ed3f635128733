"""Compares torch with ONNX Runtime on a `spans` model or a tagger, in fp32 and in int8, on the CPU.

python benchmarks/engines.py MODEL GOLD [--format aste] [--work runs/engines] [--repeats 3]

It exports MODEL into the work folder, once. "Same objects" counts the records that get those of torch in fp32.
"Search" is the share of the time in windows, the search and parsing. "First result" is the time from
starting `setie extract` on GOLD to its first line. Set OMP_NUM_THREADS to give both engines the same threads.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from fairseq_setie import Extractor, SetieError, formats
from fairseq_setie.scoring.metric import Metric

SETIE = [sys.executable, "-m", "fairseq_setie"]
SINGLE = 30
"""The number of records that are timed one by one."""


class Timed:
    """An engine that adds up the seconds in one graph."""

    def __init__(self, engine, graph):
        self.engine, self.graph, self.fetch, self.seconds = engine, graph, engine.fetch, 0.0

    def run(self, graph, *inputs):
        outputs, seconds = timed(self.engine.run, graph, *inputs)
        self.seconds += seconds * (graph is self.graph)
        return outputs


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def first_result(model, precision, args):
    flags = ["--format", args.format, "--precision", precision, "--device", "cpu"]
    start = time.perf_counter()
    with subprocess.Popen([*SETIE, "extract", model, args.gold, *flags], stdout=subprocess.PIPE) as command:
        assert command.stdout.readline()
        seconds = time.perf_counter() - start
        command.kill()
    return seconds


def exported(precision, args):
    if not (folder := args.work / f"{args.model.name}.{precision}").exists():
        subprocess.run([*SETIE, "export", args.model, folder, "--onnx", "--precision", precision], check=True)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("gold", type=Path)
    parser.add_argument("--format", default="jsonl")
    parser.add_argument("--work", type=Path, default=Path("runs/engines"))
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    gold, expected = list(formats.read(args.gold, args.format)), None
    systems = [
        (engine, precision, args.model if engine == "torch" else exported(precision, args))
        for precision in ("fp32", "int8")
        for engine in ("torch", "ONNX Runtime")
    ]

    print("| Engine | Precision | F1 | Same objects | Records/s | Search | ms for one | First result, s |")
    print("|---|---" + "|--:" * 6 + "|")
    for engine, precision, model in systems:
        try:
            extractor = Extractor.load(model, "cpu", precision=precision)
        except SetieError as error:
            print(f"| {engine} | {precision} | {error} |")
            continue
        extractor.model = clock = Timed(extractor.model, extractor.config.kind.graphs[0])
        runs = [timed(extractor.extract, gold) for _ in range(args.repeats)]
        predicted, seconds = runs[0][0], [each for _, each in runs]
        outside = 1 - clock.seconds / sum(seconds)
        single = median(timed(extractor.extract, record)[1] for record in gold[:SINGLE])
        first = median(first_result(model, precision, args) for _ in range(args.repeats))

        found = [set(map(str, record.objects)) for record in predicted]
        same = sum(map(set.__eq__, found, expected := expected or found, strict=True))
        f1 = Metric.for_gold(gold, extractor.config.schema).counts(gold, predicted).f1
        speeds = f"{len(gold) / median(seconds):.0f} | {outside:.0%} | {1000 * single:.0f} | {first:.2f}"
        print(f"| {engine} | {precision} | {f1:.2f} | {same} of {len(gold)} | {speeds} |", flush=True)


if __name__ == "__main__":
    main()
