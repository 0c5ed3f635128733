"""Times `setie report` on many records, and then the page in Chromium. The two files are repeated to that size."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from fairseq_setie import formats

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pred", type=Path, help="predictions, as jsonl")
    parser.add_argument("gold", type=Path, help="their gold, as jsonl")
    parser.add_argument("--records", type=int, default=10_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        pred, gold, page = (Path(folder, name) for name in ("pred.jsonl", "gold.jsonl", "report.html"))
        for source, repeated in (args.pred, pred), (args.gold, gold):
            formats.write(islice(cycle(formats.read(source)), args.records), repeated)
        command = [sys.executable, "-m", "fairseq_setie", "report", pred, "--gold", gold, "--out", page]
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        steps = {
            "write": lambda: subprocess.run(command, check=True),
            "open": lambda: tab.goto(page.as_uri()),
            "filter": lambda: tab.evaluate("document.querySelector('.matrix a').click()"),
        }
        for name, step in steps.items():
            start = time.perf_counter()
            step()
            print(f"{name}: {time.perf_counter() - start:.2f} s")
        print(f"size: {page.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
