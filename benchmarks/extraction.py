"""Extraction speed, text in to records out, beside a bare encoder, `transformers.generate` and CTranslate2.

    python benchmarks/extraction.py SPANS_MODEL POINTER_MODEL TEXT_MODEL GOLD [--format FORMAT] [--sentences N]

The models are exported folders, the last two on a BART; the generating peers run the weights of TEXT_MODEL. All use the
same threads, which OMP_NUM_THREADS sets, and the GPU if there is one. Nothing is downloaded.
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
ENOUGH = 20
"""Seconds, after which a system is not run again."""
BATCHES = {
    "cpu": {"generate": 16, "CTranslate2": 64, "encoder": 32},
    "cuda": {"generate": 128, "CTranslate2": 128, "encoder": 128},
}
"""Sentences in a batch of each peer."""
DEFAULT, POINTER, TEXT, BARE = "spans, as by default", "pointer, fp32", "text, fp32", "bare encoder, fp32"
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

    yield DEFAULT, ours(args.spans)
    for precision in ("fp32", "int8") if device == "cpu" else ["bf16"]:
        yield f"spans, {precision}", ours(args.spans, precision=precision)
    batch = args.batch or BATCHES[device]["encoder"]
    yield BARE, partial(peers.bare_encoder, storage.read_config(args.spans), device, batch)
    yield "pointer, as by default", ours(args.pointer)
    for precision in "fp32", "int8" if device == "cpu" else "bf16":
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
    rivals = {"fp32": [DEFAULT, POINTER, TEXT, FREE], "bf16": ["spans, bf16", "text, bf16"], "int8": ["spans, int8"]}
    for peer in timings:
        if peer.startswith(("generate", "CTranslate2", BARE)):
            ours = [DEFAULT, "spans, fp32"] if peer == BARE else rivals[peer.split(", ")[1]]
            yield from ((name, peer) for name in ours if name in timings)


def encoder_share(model, gold):
    """Of the time that default extraction takes on a CPU."""
    extractor, clock = Extractor.load(model, "cpu"), []
    extractor.extract(gold)
    extractor.model.encoder.register_forward_pre_hook(lambda *_: clock.append(-time.perf_counter()))
    extractor.model.encoder.register_forward_hook(lambda *_: clock.append(time.perf_counter()))
    start = time.perf_counter()
    extractor.extract(gold)
    return sum(clock) / (time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("spans", type=Path, metavar="SPANS_MODEL")
    add("pointer", type=Path, metavar="POINTER_MODEL")
    add("text", type=Path, metavar="TEXT_MODEL")
    add("data", type=Path, metavar="GOLD")
    add("--format", default="aste")
    add("--sentences", type=int, help="only the first so many (default: all)")
    add("--singly", type=int, default=10, help="how many are also timed one at a time (default: 10)")
    add("--repeats", type=int, default=3, help="report the fastest of up to so many runs (default: 3)")
    add("--only", default="", help="a regular expression for the names of the systems to run")
    add("--batch", type=int, help="sentences in a batch of the peers (default: the best that was found)")
    add("--device", choices=tuple(BATCHES), default=chosen_device(None))
    add("--cpu-time", action="store_true", help="count processor time, for one thread on a busy machine")
    args = parser.parse_args()
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape, which would slow the peers
    gold, timings = list(formats.read(args.data, args.format))[: args.sentences], {}

    print(f"{len(gold)} sentences, {args.device}, {torch.get_num_threads()} threads, generating at beam {BEAM}\n")
    print("| System | Seconds | Sentences/s | F1 | ms for one sentence |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, build in systems(args, Path(folder)):
            if re.search(args.only, name):
                try:
                    timings[name] = each = timed(build, gold, args)
                except SetieError as error:
                    print(f"| {name} | {error} | | | |")
                    continue
                f1 = "" if name == BARE else f"{each.f1:.2f}"
                cells = f"{each.seconds:.2f} | {len(gold) / each.seconds:,.0f} | {f1} | {each.latency * 1e3:.0f}"
                print(f"| {name} | {cells} |", flush=True)

    print("\n| Ours | Peer | Times as fast | For one sentence | Same output |\n|---|---|--:|--:|--:|")
    for name, peer in comparisons(timings):
        ours, theirs = timings[name], timings[peer]
        same = sum(one == other for one, other in zip(ours.outputs, theirs.outputs, strict=True))
        ratios = f"{theirs.seconds / ours.seconds:.2f} | {theirs.latency / ours.latency:.2f}"
        print(f"| {name} | {peer} | {ratios} | {f'{same} of {len(gold)}' if name.startswith('text') else ''} |")
    if args.device == "cpu" and DEFAULT in timings:
        print(f"\nThe encoder takes {encoder_share(args.spans, gold):.0%} of default extraction.")


if __name__ == "__main__":
    main()
