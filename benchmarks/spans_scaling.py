"""Times a training step of a `spans` model as a window grows, and as it holds more objects. The weights are untrained.

python benchmarks/spans_scaling.py [BACKBONE]
"""

import sys
import time
from collections import Counter

import torch

from fairseq_setie import Object, set_loss
from fairseq_setie.data.examples import examples_of
from fairseq_setie.models.config import ModelConfig
from fairseq_setie.models.table import kind_for
from fairseq_setie.records import Tokenised
from fairseq_setie.schema import Schema
from fairseq_setie.set_learning.sampling import Sampling

SIZES = (64, 8), (128, 16), (256, 32), (496, 62), (496, 124), (496, 248)
"""The words of a window, and its entities. Each two of those have a relation."""


def record(words, entities):
    text, step = Tokenised(["word"] * words), words // entities
    places = [at * step for at in range(entities)]
    objects = [Object("entity", "thing", (text.argument("mention", at, at),)) for at in places]
    for head, tail in zip(places[::2], places[1::2], strict=True):
        objects.append(Object("relation", "r", (text.argument("head", head, head), text.argument("tail", tail, tail))))
    return text.record("1", objects)


def measured(loss):
    """The least seconds of a forward and backward pass, and the megabytes that the first saves for the second."""
    saved, times = {}, []

    def keep(tensor):
        saved[tensor.untyped_storage().data_ptr()] = 0 if tensor.is_leaf else tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        loss()
    for _ in range(3):
        start = time.perf_counter()
        loss().backward()
        times.append(time.perf_counter() - start)
    return min(times), sum(saved.values()) / 1e6


def row(model, config, words, entities):
    (example,) = examples_of(record(words, entities), config, "", Counter())
    batch = config.kind.batch(config, [(example, Sampling().orderings(example.units, ""))])

    def whole():
        log_probs, losses = model(batch)
        return (losses + set_loss(log_probs.sum(1), batch.lengths, batch.sample_ids)).sum()

    figures = *measured(whole), *measured(lambda: model.encoder(batch.texts.sources).sum())
    return "| {} | {} | {:.2f} | {:.0f} | {:.2f} | {:.0f} |".format(words, len(example.objects), *figures)


def main():
    backbone, kind = sys.argv[1] if sys.argv[1:] else "FacebookAI/roberta-base", kind_for("spans")
    schema = Schema(forbid=["free-relation-arguments"], longest_argument=40)
    schema.learn(record(*SIZES[0]).objects)
    architecture, tokenizer = kind.describe(backbone, "spans")
    config = ModelConfig(kind, "spans", schema, tokenizer, architecture)
    kind.initialise(model := kind.build(config), config, backbone)
    print("| Words | Objects | Seconds | MB | The encoder's seconds | Its MB |\n|--:|--:|--:|--:|--:|--:|")
    for size in SIZES:
        print(row(model, config, *size), flush=True)


if __name__ == "__main__":
    main()
