"""Wall time and peak memory of each feature through each interface, with start-up.

    python benchmarks/interfaces.py DATA_ROOT MODEL... [--checkpoint DATA CHECKPOINT] [--corpus FILE] [--only GROUP...]

DATA_ROOT holds aste-v2, multiconer2 and redocred, as `scripts/get_data.sh` leaves them. Each MODEL is an exported
folder that reads no context. DATA is prepared data with a test split, and CHECKPOINT was trained on it. Without a
corpus, MultiCoNER's training sentences are indexed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

PROGRAMS = Path(sys.executable).absolute().parent
ONE_AT_A_TIME = """
import statistics, sys, time
from fairseq_setie import Extractor

extractor, seconds = Extractor.load(sys.argv[1]), []
for line in open(sys.argv[2], encoding="utf-8").read().splitlines():
    start = time.perf_counter()
    extractor.extract([line])
    seconds.append(time.perf_counter() - start)
print(statistics.median(seconds))
"""


def run(program, *arguments):
    """The seconds and the peak MB of a program of this environment. Its output goes to the file `stdout`."""
    command = [PROGRAMS / program, *map(str, arguments)]
    with Path("stdout").open("w") as out, Path("stderr").open("w") as errors:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=out, stderr=errors) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{Path('stderr').read_text()}")
    return seconds, usage.ru_maxrss / 1024


def row(name, seconds, megabytes):
    print(f"| {name} | {seconds:.{3 if seconds < 0.1 else 2 if seconds < 10 else 1}f} | {megabytes:,.0f} |", flush=True)


def setie(name, *arguments):
    """A command that takes under a second gets the median of three runs."""
    runs = [run("setie", *arguments)]
    if runs[0][0] < 1:
        runs += [run("setie", *arguments) for _ in range(2)]
    row(f"`setie {arguments[0]}`{name and ', '}{name}", *sorted(runs)[len(runs) // 2])


def written(name, pieces, separator="\n"):
    Path(name).write_text(separator.join(pieces) + "\n", encoding="utf-8")
    return name


def aste_lines(data, pattern):
    return [line for path in sorted(data.glob(f"aste-v2/{pattern}.txt")) for line in path.read_text().splitlines()]


def files(args):
    setie("", "--help")
    for name, path, format in (
        ("14res test, 492 sentences", "aste-v2/14res/test_triplets.txt", "aste"),
        ("Re-DocRED dev, 500 documents", "redocred/dev_revised.json", "docred"),
        ("MultiCoNER train, 16,778 sentences", "multiconer2/en-train.conll", "conll"),
    ):
        gold = args.data / path, "--format", format
        setie(name, "convert", *gold, "--out", "gold.jsonl", "--overwrite")
        with Path("gold.jsonl").open(encoding="utf-8") as lines, Path("found.jsonl").open("w") as found:
            for record in map(json.loads, lines):  # predictions that miss every third object
                del record["objects"][2::3]
                print(json.dumps(record), file=found)
        setie(name, "score", *gold, "found.jsonl")
        setie(name, "report", "found.jsonl", "--gold", *gold, "--out", "report.html", "--overwrite")


def prepare(args):
    large = written("large.txt", islice(cycle(aste_lines(args.data, "*/*")), 50_000))
    for name, path, format in (
        ("14res train, 1,266 sentences", args.data / "aste-v2/14res/train_triplets.txt", "aste"),
        ("50,000 sentences", large, "aste"),
        ("Re-DocRED dev, 500 documents", args.data / "redocred/dev_revised.json", "docred"),
    ):
        setie(name, "prepare", "--train", path, "--format", format, "--out", "data", "--overwrite")


def retrieval(args):
    if args.corpus:
        setie(args.corpus.name, "index", args.corpus, "--out", "index", "--overwrite")
    else:
        run("setie", "convert", args.data / "multiconer2/en-train.conll", "--out", "all.jsonl", "--overwrite")
        with Path("all.jsonl").open(encoding="utf-8") as lines:
            corpus = written(
                "corpus.jsonl", (json.dumps({"_id": r["id"], "text": r["text"]}) for r in map(json.loads, lines))
            )
        setie("16,778 sentences", "index", corpus, "--out", "index", "--overwrite")
    run("setie", "convert", args.data / "multiconer2/en-dev.conll", "--out", "all.jsonl", "--overwrite")
    plain = "retrieve", "index", "all.jsonl", "--reranker", "none"
    setie("871 sentences, BM25 alone", *plain)
    setie("the same with `--titles --spelling`", *plain, "--titles", "--spelling")
    some = written("some.jsonl", Path("all.jsonl").read_text(encoding="utf-8").splitlines()[:100])
    setie("100 sentences, re-ranked", "retrieve", "index", some)


def checkpoint(args):
    if args.checkpoint:
        data, path = args.checkpoint
        manifest = json.loads((data / "setie-data.json").read_text(encoding="utf-8"))
        task = "tagging" if manifest["target_format"] == "bio" else "set_extraction"
        setie("", "export", path, "model", "--overwrite")
        measured = run("fairseq-generate", data, "--user-dir", "fairseq_setie", "--task", task, "--path", path)
        row(f"`fairseq-generate`, {manifest['splits']['test']['records']:,} records", *measured)
        texts = [line.split("\t")[1] for line in Path("stdout").read_text().splitlines() if line.startswith("S-")]
        setie("the same texts", "extract", "model", written("input", texts))


def extraction(args):
    sentences = [line.split("####")[0] for line in aste_lines(args.data, "16res/test_triplets")]
    for model in args.models:
        config = json.loads((model / "setie-model.json").read_text(encoding="utf-8"))
        architecture = config["architecture"]
        name = f"`{config['target_format']}` on " + (
            f"{architecture['family']}-{architecture['width']}" if architecture else "no backbone"
        )
        setie(f"{name}: the first sentence", "extract", model, written("input", sentences[:1]))
        setie(f"{name}: 100 sentences", "extract", model, written("input", sentences[:100]))
        setie(f"{name}: a document of 100 sentences", "extract", model, written("input", sentences[100:200], " "))
        _, megabytes = run(Path(sys.executable).name, "-c", ONE_AT_A_TIME, model, written("input", sentences[:15]))
        row(f"`Extractor`, {name}: one sentence a call, once loaded", float(Path("stdout").read_text()), megabytes)


def main():
    groups = {group.__name__: group for group in (files, prepare, retrieval, checkpoint, extraction)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=absolute, metavar="DATA_ROOT")
    parser.add_argument("models", type=absolute, nargs="*", metavar="MODEL")
    parser.add_argument("--checkpoint", type=absolute, nargs=2, metavar=("DATA", "CHECKPOINT"))
    parser.add_argument("--corpus", type=absolute, metavar="FILE")
    parser.add_argument("--only", choices=groups, nargs="+", default=groups)
    args = parser.parse_args()
    print("| | Seconds | Peak MB |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in args.only:
            groups[name](args)


def absolute(path):
    return Path(path).resolve()


if __name__ == "__main__":
    main()
