"""Passes gold through each target that suits it and back, and prints the F1 of what returns.

    python benchmarks/round_trips.py DATA_ROOT

DATA_ROOT holds the data sets as `scripts/get_data.sh` leaves them.
"""

import sys
from collections import Counter
from pathlib import Path

from fairseq_setie import formats
from fairseq_setie.data.examples import examples_of
from fairseq_setie.models.backbones import pretrained
from fairseq_setie.models.config import ModelConfig
from fairseq_setie.models.table import kind_for
from fairseq_setie.schema import Schema
from fairseq_setie.scoring import Counts, Rule, count, headline
from fairseq_setie.set_learning.sampling import Sampling

BACKBONES = {
    "spans": "FacebookAI/roberta-base",
    "pointer": "facebook/bart-base",
    "rebel": "facebook/bart-base",
    "text2event": "google-t5/t5-small",
    "sel": "google-t5/t5-small",
}
ANY = "spans", "pointer"
RELATIONS, EVENTS, ENTITIES = (*ANY, "rebel", "sel"), (*ANY, "text2event", "sel"), (*ANY, "sel")
SETS = {
    "ASTE-V2": ("aste-v2/*/*.txt", "aste", "relation", RELATIONS),
    "ASTE-V1": ("aste-v1/*/*.txt", "aste-v1", "relation", RELATIONS),
    "BARTABSA": ("aste-bartabsa/*/*/*.json", "bartabsa", "relation", RELATIONS),
    "CoNLL04": ("conll04/conll04_[dt][er]*.json", "spert", "relation", RELATIONS),
    "SciERC": ("scierc/spert/scierc_[dt][er]*.json", "spert", "relation", RELATIONS),
    "SciERC, DyGIE's form": ("scierc/dygie/*.json", "dygie", "relation", RELATIONS),
    "ADE": ("ade/*_test.json", "spert", "relation", RELATIONS),
    "WebNLG": ("webnlg/*.json", "casrel", "relation", RELATIONS),
    "Re-DocRED": ("redocred/dev*.json", "docred", "relation", RELATIONS),
    "PHEE": ("phee/eeqa/*.json", "dygie", "event", EVENTS),
    "PHEE, UIE's form": ("phee/uie/*.json", "uie", "event", EVENTS),
    "GENIA": ("genia/*.jsonlines", "genia", "entity", ENTITIES),
    "MultiCoNER, English": ("multiconer2/en-*.conll", "conll", "entity", ENTITIES),
    "MultiCoNER, others": ("multiconer2/[zh][hi]-*.conll", "conll", "entity", ANY),  # T5 lacks these scripts
    "Chia": ("chia", "brat", "entity", ANY),  # a text target has no discontinuous spans
}


def round_trip(records, kind, target, backbone):
    """F1 by the default rule, and by strings. The reference ordering goes through the target's parser."""
    schema = Schema()
    for record in records:
        schema.learn(record.objects)
    config = ModelConfig(kind_for(target), target, schema.only([kind]), backbone[1], backbone[0])
    measure, rules = headline(records, [kind]), (Rule.for_gold(records), Rule.for_gold(records, match="strings"))
    totals = [Counts(), Counts()]
    for record in records:
        found = []
        for example in examples_of(record, config, "", Counter()):
            written = example if target == "spans" else example.units
            (ids,) = config.target.sequences(written, Sampling(count=1).orderings(example.units, ""))
            found += config.target.parse(ids, example.source)
        totals = [
            total + count(record.objects, found, measure, rule, record.text)
            for total, rule in zip(totals, rules, strict=True)
        ]
    return [total.f1 for total in totals]


def main():
    backbones = {target: pretrained.describe(name, encoder=target == "spans") for target, name in BACKBONES.items()}
    print(f"| Data | {' | '.join(f'`{target}`' for target in BACKBONES)} |\n|---{'|--:' * len(BACKBONES)}|")
    for name, (pattern, format, kind, targets) in SETS.items():
        records = [record for path in sorted(Path(sys.argv[1]).glob(pattern)) for record in formats.read(path, format)]
        if records:
            scores = {target: round_trip(records, kind, target, backbones[target]) for target in targets}
            cells = ("{:.2f} / {:.2f}".format(*scores[target]) if target in scores else "" for target in BACKBONES)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
