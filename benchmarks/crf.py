"""Times the CRF against pytorch-crf at 67 tags: training (forward and backward), and decoding to lists of tags.

python benchmarks/crf.py [--device cuda] [--threads N] [--repeats N] [--cpu-time]

The last column adds each entity's probability, which pytorch-crf does not offer.
"""

import argparse
import time
from itertools import product
from statistics import median

import torch
import torchcrf

from fairseq_setie.decoding.viterbi import best_paths, entities
from fairseq_setie.models.tagger.crf import CRF

LABELS, TAGS = 33, 67


def milliseconds(functions, args):
    """The median time of each. They take turns, so that a change in the machine's load hits all alike."""
    clock, times = time.process_time if args.cpu_time else time.perf_counter, [[] for _ in functions]
    for _ in range(args.repeats):
        for function, own in zip(functions, times, strict=True):
            start, calls = clock(), 0
            while not calls or clock() - start < 0.01:
                function()
                if args.device == "cuda":
                    torch.cuda.synchronize()
                calls += 1
            own.append(1000 * (clock() - start) / calls)
    return [median(own) for own in times]


def measure(sentences, words, args):
    ours, peer = CRF(LABELS), torchcrf.CRF(TAGS, batch_first=True)
    emissions = (3 * torch.randn(sentences, words, TAGS)).requires_grad_()
    lengths = torch.randint(words // 2, words + 1, (sentences, 1))
    lengths[0] = words
    mask = torch.arange(words) < lengths

    @torch.no_grad()
    def decoded(function, emissions):
        return function(*(each.cpu().numpy() for each in ours.scores(emissions, mask)), lengths[:, 0].tolist())

    tags = torch.as_tensor(decoded(best_paths, torch.randn_like(emissions)))

    training = [
        lambda: peer(emissions, tags, mask).backward(),
        lambda: ours.log_likelihood(emissions, tags, mask).sum().backward(),
    ]
    decoding = [
        lambda: peer.decode(emissions, mask),
        lambda: decoded(best_paths, emissions).tolist(),
        lambda: decoded(entities, emissions),
    ]
    times = milliseconds(training, args)
    with torch.inference_mode():
        return times + milliseconds(decoding, args)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--cpu-time", action="store_true", help="in place of the wall clock, for a busy machine")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(args.threads)
    if args.device != "cpu":  # even for the CPU, a default device slows every call
        torch.set_default_device(args.device)

    print("| Words | Batch | Training, ms: pytorch-crf | ours | × | Decoding: pytorch-crf | ours | × | with scores |")
    print("|--:" * 9 + "|")
    for words, sentences in product((16, 128), (1, 16, 64)):
        peer_train, train, peer_decode, decode, scored = measure(sentences, words, args)
        cells = peer_train, train, peer_train / train, peer_decode, decode, peer_decode / decode, scored
        print(f"| {words} | {sentences} | {' | '.join(f'{cell:.2f}' for cell in cells)} |", flush=True)


if __name__ == "__main__":
    main()
