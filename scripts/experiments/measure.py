"""Prints the scores of one run as JSON.

python scripts/experiments/measure.py MODEL train valid [test | test.NAME...]
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import torch

from fairseq_setie import Extractor, Record, formats
from fairseq_setie.data.examples import examples_with_ids
from fairseq_setie.decoding import Decoding
from fairseq_setie.decoding.choice import choose
from fairseq_setie.models.seq2seq.predict import likely_sets
from fairseq_setie.scoring import Counts, Rule, count
from fairseq_setie.set_learning.sampling import Sampling
from fairseq_setie.set_learning.spread import summarised

FACTS = Path(__file__).parents[2] / "benchmarks" / "facts"
DECODERS = {"sequence": Decoding(best_sequence=True), "set": Decoding()}


def scores(extractor: Extractor, gold: list[Record], facts: Path) -> dict:
    """F1 for each decoder: of all sentences, then of those with 1, 2, 3 and more triplets."""
    model, config, rule = extractor.model, extractor.config, Rule.for_gold(gold)
    found, result = likely_sets(model, config, gold, Decoding()), {}
    for name, decoding in DECODERS.items():
        by_size = defaultdict(Counts)
        for record, windows in zip(gold, found, strict=True):
            objects = [item for sets in windows for item in choose(sets, config.calibration, decoding)]
            for size in 0, min(len(record.objects), 4):
                by_size[size] += count(record.objects, objects, "relation", rule, record.text)
        result[name] = [round(by_size[size].f1, 2) for size in range(5)]
    positives = [bool(record.objects) for record in extractor.extract(formats.read(facts, "text"))]
    return result | {"alarms": round(100 * sum(positives) / len(positives), 1)}


def main() -> None:
    extractor = Extractor.load(Path(sys.argv[1]))
    result = {"device": torch.cuda.get_device_name() if torch.cuda.is_available() else f"{torch.get_num_threads()} CPU"}
    for path in map(Path, sys.argv[2:]):
        split, gold = path.name, list(formats.read(path, "aste"))
        examples = examples_with_ids(gold, config := extractor.config)
        shares = [each for _, each in config.kind.ordering_shares(extractor.model, config, examples, Sampling(count=2))]
        result[split] = {"spread": [round(100 * part) for part in summarised(shares)]}
        if split != "train":
            result[split] |= scores(extractor, gold, FACTS / f"{path.stem}.txt")
    print(json.dumps(result))


if __name__ == "__main__":
    main()
