"""Time and peak memory of `setie prepare` and `setie extract` as their inputs grow.

    python benchmarks/scaling.py DATA_ROOT MODEL

DATA_ROOT holds aste-v2 and redocred, as `scripts/get_data.sh` leaves them.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path


def measure(name, *arguments):
    start = time.perf_counter()
    command = [sys.executable, "-m", "fairseq_setie", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    print(f"| {name} | {time.perf_counter() - start:.1f} | {usage.ru_maxrss / 1024:,.0f} |", flush=True)


def main(data, model, scratch):
    def written(pieces, separator="\n"):
        (scratch / "input").write_text(separator.join(pieces), encoding="utf-8")
        return scratch / "input"

    aste = [line for path in sorted(data.glob("aste-v2/*/*.txt")) for line in path.read_text().splitlines()]
    sentences, out = [line.split("####")[0] for line in aste], ["--out", scratch / "data", "--overwrite"]
    print("| | Seconds | Peak MB |\n|---|--:|--:|")
    for count in (50_000, 150_000):
        path = written(islice(cycle(aste), count))
        measure(f"`prepare`, {count:,} sentences", "prepare", "--train", path, "--format", "aste", *out)
    path = data / "redocred" / "dev_revised.json"
    measure("`prepare`, Re-DocRED's 500 documents", "prepare", "--train", path, "--format", "docred", *out)
    for count in (1, 100, 1000):
        measure(f"`extract`, one document of {count:,} sentence(s)", "extract", model, written(sentences[:count], " "))
    # One line in 100 has text, so that this takes minutes and not hours. The larger file repeats the smaller, since the
    # longest sentence sets the peak.
    lines = [" " * 80 if index % 100 else sentence for index, sentence in enumerate(islice(cycle(sentences), 10_000))]
    for copies in (1, 10):
        measure(f"`extract`, {len(lines) * copies:,} lines", "extract", model, written(lines * copies))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), sys.argv[2], Path(folder))
