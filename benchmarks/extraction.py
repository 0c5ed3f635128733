"""Extraction speed, text in to records out, beside `transformers.generate` and CTranslate2.

    python benchmarks/extraction.py POINTER_MODEL TEXT_MODEL ASTE_FILE [--sentences N] [--singly N]

The models are exported BART folders; the peers run the weights of TEXT_MODEL. All use the same threads, which
OMP_NUM_THREADS sets, and the GPU if there is one. Nothing is downloaded.
"""

import argparse
import gc
import importlib.util
import re
import tempfile
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import extraction_peers as peers
import torch

from fairseq_setie import Extractor, SetieError, formats, storage
from fairseq_setie.compute.kernels import chosen_device
from fairseq_setie.scoring import Rule, evaluate

BEAM = 4
WARM_UP = 8
F1_PRICE = 0.3
ENOUGH = 20
"""Seconds, after which a system is not run again."""
BATCHES = {"cpu": {"generate": 16, "CTranslate2": 64}, "cuda": {"generate": 128, "CTranslate2": 128}}
"""Sentences in a batch of each peer."""
POINTER, DEFAULT, TEXT = "pointer, fp32", "pointer, fp32, beam 8 (the default)", "text, fp32"
FREE = "text, fp32, unconstrained"
"""The search that is closest to the peers'."""


@dataclass
class Timing:
    seconds: float
    latency: float
    f1: float
    outputs: list


def systems(args, folder):
    """Each name, with what builds the system."""
    device, stored = args.device, storage.load(args.text)

    def ours(model, **settings):
        return lambda: Extractor.load(model, device, **settings).extract

    def generate(dtype):
        return peers.with_transformers(stored, device, dtype, BEAM, args.batch or BATCHES[device]["generate"])

    def translate(compute_type, mapped):
        if not any(folder.iterdir()):
            peers.convert_for_ctranslate2(stored, folder)
        batch = args.batch or BATCHES[device]["CTranslate2"]
        return peers.with_ctranslate2(stored.config, folder, device, compute_type, BEAM, batch, mapped)

    yield DEFAULT, ours(args.pointer)
    for precision in ("fp32", "bf16", "int8"):
        yield f"pointer, {precision}", ours(args.pointer, beam=BEAM, precision=precision)
    yield TEXT, ours(args.text, beam=BEAM, best_sequence=True)
    yield FREE, ours(args.text, beam=BEAM, best_sequence=True, constrained=False)
    yield "generate, fp32", partial(generate, torch.float32)
    if device == "cuda":
        yield "text, bf16", ours(args.text, beam=BEAM, best_sequence=True, precision="bf16")
        yield "generate, bf16", partial(generate, torch.bfloat16)
    if importlib.util.find_spec("ctranslate2"):
        for name, compute_type in {"fp32": "float32", "int8": "int8"}.items():
            yield f"CTranslate2, {name}", partial(translate, compute_type, False)
            yield f"CTranslate2, {name}, vocabulary map", partial(translate, compute_type, True)


def timed(build, gold, args):
    """Loading is not timed. Every call ends with its results on the host, so no GPU work is left pending."""
    clock = time.process_time if args.cpu_time else time.perf_counter
    texts = [replace(record, objects=()) for record in gold]

    def best_of(extract, calls):
        extract(texts[:WARM_UP])
        times = []
        while len(times) < args.repeats and sum(times) < ENOUGH:
            gc.collect()  # what loading left behind
            start = clock()
            found = [record for call in calls for record in extract(call)]
            times.append(clock() - start)
        return min(times), found

    seconds, found = best_of(extract := build(), [texts])
    singles = [[text] for text in texts[: args.singly]]
    latency = best_of(extract, singles)[0] / len(singles) if singles else float("nan")
    outputs = [{(item.label, item.arguments) for item in record.objects} for record in found]
    return Timing(seconds, latency, evaluate(gold, found, Rule.for_gold(gold))[0].counts.f1, outputs)


def comparisons(timings):
    """Pairs of ours and a peer."""
    least = timings[POINTER].f1 - F1_PRICE if POINTER in timings else 0
    modes = [name for name in timings if name.startswith("pointer") and timings[name].f1 >= least]
    fastest = min(modes, key=lambda name: timings[name].seconds, default=None)
    for peer in timings:
        if peer.startswith(("generate", "CTranslate2")):
            ours = [POINTER, DEFAULT, TEXT, FREE] if "fp32" in peer else [fastest, "text, bf16"]
            yield from ((name, peer) for name in ours if name in timings)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("pointer", type=Path, metavar="POINTER_MODEL")
    add("text", type=Path, metavar="TEXT_MODEL")
    add("data", type=Path, metavar="ASTE_FILE")
    add("--sentences", type=int, help="only the first so many (default: all)")
    add("--singly", type=int, default=10, help="how many are also timed one at a time (default: 10)")
    add("--repeats", type=int, default=3, help="report the fastest of up to so many runs (default: 3)")
    add("--only", default="", help="a regular expression for the names of the systems to run")
    add("--batch", type=int, help="sentences in a batch of the peers (default: the best that was found)")
    add("--device", choices=tuple(BATCHES), default=chosen_device(None))
    add("--cpu-time", action="store_true", help="count processor time, for one thread on a busy machine")
    args = parser.parse_args()
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape, which would slow the peers
    gold, timings = list(formats.read(args.data, "aste"))[: args.sentences], {}

    print(f"{len(gold)} sentences, {args.device}, {torch.get_num_threads()} threads, beam {BEAM} unless stated\n")
    print("| System | Seconds | Sentences/s | F1 | ms for one sentence |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, build in systems(args, Path(folder)):
            if re.search(args.only, name):
                try:
                    timings[name] = each = timed(build, gold, args)
                except SetieError as error:
                    print(f"| {name} | {error} | | | |")
                    continue
                cells = (
                    f"{each.seconds:.2f} | {len(gold) / each.seconds:.1f} | {each.f1:.2f} | {each.latency * 1e3:.0f}"
                )
                print(f"| {name} | {cells} |", flush=True)

    print("\n| Ours | Peer | Times as fast | For one sentence | Same output |\n|---|---|--:|--:|--:|")
    for name, peer in comparisons(timings):
        ours, theirs = timings[name], timings[peer]
        same = sum(one == other for one, other in zip(ours.outputs, theirs.outputs, strict=True))
        ratios = f"{theirs.seconds / ours.seconds:.2f} | {theirs.latency / ours.latency:.2f}"
        print(f"| {name} | {peer} | {ratios} | {f'{same} of {len(gold)}' if name.startswith('text') else ''} |")


if __name__ == "__main__":
    main()
