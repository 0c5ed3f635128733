"""Trains and scores the runs of plan.txt that the results file lacks. The same command resumes.

python scripts/experiments/run.py 'default.*' 'table1.*.15res.1' [--jobs 2] [-- TRAIN_FLAG...]
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import torch
from splits import files

from fairseq_setie.compute.kernels import chosen_device, gains_from_bf16
from fairseq_setie.training.values import positive

HERE = Path(__file__).parent
RESULTS = HERE / "results.jsonl"


class Run(NamedTuple):
    name: str
    data: str
    seed: int
    options: list[str]

    def __str__(self) -> str:
        return f"{self.name}.{self.data}.{self.seed}"

    @property
    def needs(self) -> list[str]:
        """The runs whose models it starts from."""
        return [word[1:] for word in self.options if word.startswith("@")]


def planned(plan: Path) -> list[Run]:
    """Seed by seed, so that a plan that is cut short has every row."""
    rows, shared = [], {}
    for line in plan.read_text("utf-8").splitlines():
        words = [each for word in shlex.split(line, comments=True) for each in shared.get(word, [word])]
        if words[1:2] == ["="]:
            shared[f"${words[0]}"] = words[2:]
        elif words:
            rows.append(words)
    runs = (
        Run(name, data, int(seed), [word.format(data=data, seed=seed) for word in options])
        for name, sets, seeds, *options in rows
        for seed in seeds.split(",")
        for data in sets.split(",")
    )
    return sorted(runs, key=lambda run: run.seed)


def recorded(results: Path) -> list[dict]:
    return [json.loads(line) for line in results.read_text("utf-8").splitlines()] if results.exists() else []


def perform(run: Run, args: argparse.Namespace) -> dict:
    folder = args.runs / str(run)
    folder.mkdir(parents=True, exist_ok=True)
    format, data = files(run.data, args.data)
    for split, content in data.items():
        (folder / split).write_bytes(content)
    options = [f"../{word[1:]}/model" if word.startswith("@") else word for word in run.options]
    valid = "--valid valid" if "valid" in data else ""
    command = shlex.split(f"train --train train {valid} --format {format} --out model --seed {run.seed}")
    command += [*options, *["--"] * ("--" not in options), "--precision", args.precision, *args.flags]
    if len(run.needs) == len(options) > 1:
        command = ["export", os.pathsep.join(options), "model", "--valid", "valid", "--format", format]

    def python(*words: str | Path) -> str:
        environment = os.environ | {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // args.jobs))}
        with (folder / "log").open("a") as log:
            options = {"cwd": folder, "env": environment, "stdout": subprocess.PIPE, "stderr": log}
            return subprocess.run([sys.executable, *words], check=True, text=True, **options).stdout

    resumed, start = (folder / "model.work").exists(), time.monotonic()
    python("-m", "fairseq_setie", command[0], "--overwrite", *command[1:])
    seconds = None if resumed else round(time.monotonic() - start)
    annotated = [split for split in data if split != "unlabelled"]
    scores = json.loads(python(HERE.resolve() / "measure.py", "model", format, *annotated))
    facts = {"command": shlex.join(["setie", *command]), "commit": args.commit, "precision": args.precision}
    facts |= {"seconds": seconds, "jobs": args.jobs}
    return {"name": run.name, "data": run.data, "seed": run.seed} | facts | scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("patterns", nargs="+", metavar="NAME.DATA.SEED", help="with * for anything")
    add("--jobs", type=positive, default=1, help="runs at a time, which share the cores")
    add(
        "--data",
        type=Path,
        default=Path("data"),
        help="the folder of the data sets (default: as get_data.sh leaves it)",
    )
    add("--runs", type=Path, default=Path("runs/experiments"), help="for models and logs")
    add("--plan", type=Path, default=HERE / "plan.txt", help="default: plan.txt beside this script")
    add("--results", type=Path, default=RESULTS, help="name a new file to repeat the recorded runs")
    usual = "bf16" if gains_from_bf16(torch.device(chosen_device(None))) else "fp32"
    add("--precision", choices=("bf16", "fp32"), default=usual, help=f"of training (default on this machine: {usual})")
    add("--commit", help="default: git's")
    add("--keep-models", action="store_true", help="default: only those that another run starts from")
    own = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    args = parser.parse_args(sys.argv[1:own], argparse.Namespace(flags=sys.argv[own + 1 :]))
    describe = ["git", "-C", HERE, "describe", "--always", "--dirty"]
    args.commit = args.commit or subprocess.check_output(describe, text=True).strip()

    plan = planned(args.plan)
    for pattern in args.patterns:
        if not any(fnmatch(str(run), pattern) for run in plan):
            parser.error(f"no run in {args.plan} matches {pattern}; write it as {plan[0]} or '{plan[0].name}.*'")
    if not args.data.is_dir():
        parser.error(f"{args.data} is missing; run `scripts/get_data.sh`, or name the folder with --data")
    chosen = [run for run in plan if any(fnmatch(str(run), pattern) for pattern in args.patterns)]
    done = {"{name}.{data}.{seed}".format(**result) for result in recorded(args.results)}
    wanted = {str(run) for run in chosen} - done
    needed = {name for run in plan if str(run) in wanted for name in run.needs}
    wanted |= {name for name in needed if name not in done or not (args.runs / name / "model").exists()}
    futures: dict[str, Future] = {}

    def job(run: Run) -> None:
        for name in futures.keys() & run.needs:
            futures[name].result()
        result = perform(run, args)
        if str(run) not in done:
            with args.results.open("a", encoding="utf-8") as file:
                file.write(json.dumps(result, separators=(",", ":")) + "\n")
        if not args.keep_models and not any(str(run) in other.needs for other in plan):
            shutil.rmtree(args.runs / str(run) / "model")
        print(
            f"{run}: validation F1 {result.get('valid', {}).get('f1', 'in its log')}, {result['seconds']} s", flush=True
        )

    with ThreadPoolExecutor(args.jobs) as pool:
        for run in plan:
            if str(run) in wanted:
                futures[str(run)] = pool.submit(job, run)
    if failed := [f"{name}: {future.exception()}" for name, future in futures.items() if future.exception()]:
        sys.exit("\n".join([f"these failed; each has a log in {args.runs}", *failed]))


if __name__ == "__main__":
    main()
