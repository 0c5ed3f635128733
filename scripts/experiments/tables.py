"""Draws the tables of docs/evidence.md from the results file, and then its plot, which needs matplotlib.

python scripts/experiments/tables.py
"""

import re
from collections.abc import Iterable
from pathlib import Path
from statistics import mean, stdev

from run import RESULTS, recorded
from splits import SETS

PAGE = Path(__file__).parents[2] / "docs" / "evidence.md"
RUNS = recorded(RESULTS)
DECODERS = {"sequence": "best sequence", "set": "set decoding"}
SPLITS = "valid", "test"
SAMPLINGS = "random", "fixed-random", "random+", "fixed-random+"
FIGURES = {
    "Sampling": {each.replace("+", "*"): f"sampling.{each}" for each in SAMPLINGS} | {"top-k": "table1.set"},
    "Orderings": {"1": "table1.seq2seq", "2": "orderings.2", "4": "orderings.4", "6": "table1.set"},
}


def groups(*prefixes: str) -> dict[tuple[str, str], list[dict]]:
    """The runs whose names begin so, by name and data."""
    found: dict[tuple[str, str], list[dict]] = {}
    for run in sorted(RUNS, key=lambda run: (run["data"], run["name"], run["seed"])):
        if run["name"].startswith(prefixes):
            found.setdefault((run["name"], run["data"]), []).append(run)
    return found


def cell(values: list[float], digits: int = 1) -> str:
    """The mean, and the standard deviation if there are several."""
    return f"{mean(values):.{digits}f}" + (f" ± {stdev(values):.{digits}f}" if len(values) > 1 else "")


def f1(runs: list[dict], split: str, decoder: str = "set", size: int = 0) -> list[float]:
    return [run[split][decoder][size] for run in runs]


def described(runs: list[dict]) -> str:
    """How many there are, and the precision that they trained in."""
    return f"{len(runs)} in {' and '.join(sorted({run['precision'] for run in runs}))}"


def minutes(runs: list[dict]) -> str:
    """A run that was resumed has no time."""
    timed = [run["seconds"] / 60 for run in runs if run["seconds"]]
    return cell(timed, 0) if timed else ""


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" + "|--:" * (len(header) - 1) + "|", *lines[1:]])


def headline(run: dict, split: str) -> float:
    """The F1 that a set is known by: macro for MultiCoNER, and otherwise micro of its first measure."""
    return run[split]["macro"] if run["data"] == "multiconer" else next(iter(run[split]["f1"].values()))


def default() -> str:
    rows = (
        [
            f"{data}, `{name}`",
            described(runs),
            *(cell([headline(run, split) for run in runs]) if split in runs[0] else "" for split in SPLITS),
            cell([run["test"]["calibration"] for run in runs]),
            cell([run["test"]["alarms"] for run in runs]) if "alarms" in runs[0]["test"] else "",
            minutes(runs),
        ]
        for (name, data), runs in groups("default", "tagger", "spans", "clean").items()
    )
    return table(["", "Runs", "Validation", "Test", "Calibration error", "False positives, %", "Minutes"], rows)


def pointer() -> str:
    rows = (
        [
            data,
            described(runs),
            *(cell(f1(runs, *column)) for column in (("valid", "set"), ("test", "set"), ("test", "sequence"))),
            cell([run["test"]["alarms"] for run in runs], 0),
            ", ".join(f"{run['seconds'] / 60:.0f} on {run['device']}" for run in runs if run["seconds"]),
        ]
        for (_, data), runs in groups("pointer").items()
    )
    return table(["", "Runs", "Validation", "Test", "Test, best sequence", "False positives, %", "Minutes"], rows)


def matched() -> str:
    columns = [(split, decoder) for decoder in DECODERS for split in SPLITS]
    rows = (
        [f"{data}, `{name}`", described(runs), *(cell(f1(runs, *column)) for column in columns)]
        for (name, data), runs in groups("table1", "loss", "sampling", "orderings", "spread", "long").items()
    )
    return table(["", "Runs", "Best sequence: validation", "test", "Set decoding: validation", "test"], rows)


def frameworks() -> str:
    rows = (
        [f"{data}, `{name}`", described(runs), *(cell([headline(run, split) for run in runs]) for split in SPLITS)]
        for (name, data), runs in groups("rebel", "text2event").items()
    )
    return table(["", "Runs", "Validation", "Test"], rows)


def sizes() -> str:
    rows = (
        [f"{data}, `{name}`, {words}", *(cell(f1(runs, "test", decoder, size)) for size in range(1, 5))]
        for decoder, words in DECODERS.items()
        for (name, data), runs in groups("table1").items()
    )
    return table(["Triplets in the sentence", "1", "2", "3", "4 or more"], rows)


def spread() -> str:
    columns = [(split, part) for split in ("train", "test") for part in (0, 1)]
    rows = (
        [f"{data}, `{name}`", *(cell([run[split]["spread"][part] for run in runs], 0) for split, part in columns)]
        for (name, data), runs in groups("spread", "table1", "loss.uniform", "loss.setrnn").items()
    )
    return table(["% of the sets", "Training: one has over 0.7", "each 0.48 to 0.52", "Test: over 0.7", "even"], rows)


def recipes() -> str:
    rows = (
        [
            f"{data}, `{name}`",
            *(cell(f1(runs, "valid", *column)) for column in (("sequence",), ("set",), ("set", 4))),
            minutes(runs),
        ]
        for (name, data), runs in groups("recipe").items()
    )
    return table(["Validation F1", "Best sequence", "Set decoding", "Of 4 or more triplets", "Minutes on a core"], rows)


def pooled() -> str:
    rows = []
    for (name, _), runs in groups("pooled").items():
        scores = [f1(runs, f"test.{each}") for each in SETS]
        means = [mean(each) for each in zip(*scores, strict=True)]
        rows.append([f"`{name}`", *map(cell, [*scores, means]), minutes(runs)])
    return table(["Test F1", *SETS, "Mean", "Minutes on a core"], rows)


def plot() -> None:
    """The paper's figures 3 and 4, with a dot for each run."""
    import matplotlib.pyplot as plt

    runs = {name: each for (name, data), each in groups("").items() if data == "15res"}
    figure, panels = plt.subplots(1, 2, figsize=(9, 3), sharey=True, width_ratios=(3, 2), layout="constrained")
    for panel, (title, names) in zip(panels, FIGURES.items(), strict=True):
        for decoder, words in DECODERS.items():
            scores = [f1(runs[name], "test", decoder) for name in names.values()]
            (line,) = panel.plot(list(names), [mean(each) for each in scores], label=words)
            for place, each in enumerate(scores):
                panel.scatter([place] * len(each), each, 12, color=line.get_color())
        panel.set_xlabel(title)
    panels[0].set_ylabel("Test F1 on 15res")
    panels[0].legend()
    figure.savefig(PAGE.with_suffix(".png"), dpi=90)


TABLES = {each.__name__: each for each in (default, pointer, matched, frameworks, sizes, spread, recipes, pooled)}


def drawn(page: str) -> str:
    """A table stands between `<!-- NAME -->` and the next blank line."""
    return re.sub(r"<!-- (\w+) -->\n(\|.*\n)*", lambda match: f"<!-- {match[1]} -->\n{TABLES[match[1]]()}\n", page)


if __name__ == "__main__":
    PAGE.write_text(drawn(PAGE.read_text("utf-8")), "utf-8")
    plot()
