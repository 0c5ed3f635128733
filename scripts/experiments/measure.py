"""Prints the scores of one run as JSON.

python scripts/experiments/measure.py MODEL FORMAT train [valid] [test | test.NAME...]
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import torch

from fairseq_setie import Extractor, Record, formats
from fairseq_setie.data.examples import examples_with_ids
from fairseq_setie.decoding import Decoding
from fairseq_setie.decoding.choice import choose
from fairseq_setie.models.ensemble import Ensemble
from fairseq_setie.scoring import Counts, Rule, count, evaluate
from fairseq_setie.set_learning.sampling import Sampling
from fairseq_setie.set_learning.spread import summarised

FACTS = Path(__file__).parents[2] / "benchmarks" / "facts"
DECODERS = {"sequence": Decoding(best_sequence=True), "set": Decoding()}


def scores(gold: list[Record], predicted: list[Record]) -> dict:
    """Micro F1 of each measure, the headline one first; its macro F1; and the first calibration error that applies."""
    results = evaluate(gold, predicted, Rule.for_gold(gold), macro=True)
    errors = [round(each.calibration_error, 2) for each in results if each.calibration_error is not None]
    return {
        "f1": {each.measure: round(each.counts.f1, 2) for each in results},
        "macro": round(results[0].averages["macro"].score.f1, 2),
        "calibration": errors[0] if errors else None,
    }


def triplet_scores(extractor: Extractor, gold: list[Record]) -> dict:
    """`scores`, and F1 for each decoder: of all sentences, then of those with 1, 2, 3 and more triplets."""
    config, rule, result = extractor.config, Rule.for_gold(gold), {}
    found = config.kind.likely_sets(extractor.model, config, gold, Decoding())
    for name, decoding in DECODERS.items():
        settings, by_size, predicted = (config.calibration, decoding, config.schema), [Counts()] * 5, []
        for record, windows in zip(gold, found, strict=True):
            predicted.append(replace(record, objects=tuple(choose(windows, *settings))))
            for size in 0, min(len(record.objects), 4):
                by_size[size] += count(record.objects, predicted[-1].objects, "relation", rule, record.text)
        result[name] = [round(each.f1, 2) for each in by_size]
    return result | scores(gold, predicted)


def alarms(extractor: Extractor, facts: Path) -> dict:
    positives = [bool(record.objects) for record in extractor.extract(formats.read(facts, "text"))]
    return {"alarms": round(100 * sum(positives) / len(positives), 1)}


def spread(extractor: Extractor, gold: list[Record]) -> dict:
    examples = examples_with_ids(gold, config := extractor.config)
    shares = [each for _, each in config.kind.ordering_shares(extractor.model, config, examples, Sampling(count=2))]
    return {"spread": [round(100 * part) for part in summarised(shares)]}


def main() -> None:
    extractor, format = Extractor.load(Path(sys.argv[1])), sys.argv[2]
    result = {"device": torch.cuda.get_device_name() if torch.cuda.is_available() else f"{torch.get_num_threads()} CPU"}
    target = None if isinstance(extractor.model, Ensemble) else extractor.config.target_format
    for path in map(Path, sys.argv[3:]):
        split, gold = path.name, list(formats.read(path, format))
        result[split] = spread(extractor, gold) if format == "aste" and target not in (None, "spans") else {}
        if split == "train":
            continue
        result[split] |= (
            triplet_scores(extractor, gold) if format == "aste" and target else scores(gold, extractor.extract(gold))
        )
        if format == "aste":
            result[split] |= alarms(extractor, FACTS / f"{path.stem}.txt")
    print(json.dumps(result))


if __name__ == "__main__":
    main()
