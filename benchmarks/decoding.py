"""Measures a sentiment model on an ASTE file: both decoders, raw text, calibration and false positives.

python benchmarks/decoding.py MODEL ASTE_FILE FACTS_FILE
"""

import re
import sys
from dataclasses import replace
from pathlib import Path

from fairseq_setie import Argument, Extractor, Record, formats
from fairseq_setie.decoding import Decoding
from fairseq_setie.decoding.choice import choose
from fairseq_setie.scoring import Rule, evaluate

NO_SPACE_BEFORE = re.compile(r"[.,!?;:%)\]]+|n't|'(s|re|ve|ll|d|m)", re.IGNORECASE)
NO_SPACE_AFTER = {"(", "[", "$", "``"}
PUNCTUATION = {"``": "“", "''": "”", "-LRB-": "(", "-RRB-": ")"}


def untokenised(record):
    """The record as a person might have typed it: "wasn’t", "cold,", curly quotes, and some double spaces."""
    text, starts, ends, previous = "", {}, {}, "("
    for index, (start, end) in enumerate(record.tokens):
        word = record.text[start:end]
        if previous not in NO_SPACE_AFTER and not NO_SPACE_BEFORE.fullmatch(word) and word != "''":
            text += "  " if index % 11 == 0 else " "
        starts[start] = len(text)
        text += PUNCTUATION.get(word, word.replace("'", "’"))
        ends[end], previous = len(text), word

    def moved(argument):
        return Argument.at(text, argument.role, [(starts[start], ends[end]) for start, end in argument.spans])

    return Record(
        record.id, text, tuple(replace(item, arguments=tuple(map(moved, item.arguments))) for item in record.objects)
    )


def main():
    extractor, gold = Extractor.load(sys.argv[1]), list(formats.read(Path(sys.argv[2]), "aste"))
    config, rule = extractor.config, Rule.for_gold(gold)

    def show(name, found, **settings):
        rules = config.calibration, Decoding(**settings), config.schema
        chosen = [choose(windows, *rules) for windows in found]
        predicted = [replace(record, objects=tuple(objects)) for record, objects in zip(gold, chosen, strict=True)]
        result = evaluate(gold, predicted, rule)[0].to_dict()
        print(f"{name}: F1 {result['f1']:.2f}, calibration error {result['calibration_error']:.1f}", flush=True)

    found, wide = (
        config.kind.likely_sets(extractor.model, config, gold, Decoding(beam)) for beam in (Decoding.beam, 16)
    )
    show("best sequence", found, best_sequence=True)
    show("set decoding", found)
    show("with beam 16", wide)
    never_empty = [[[each for each in sets if each[0]] or sets for sets in windows] for windows in found]
    show("with the empty set ruled out", never_empty)
    raw = [untokenised(record) for record in gold]
    print(f"raw text: F1 {evaluate(raw, extractor.extract(raw), rule)[0].counts.f1:.2f}")
    facts = extractor.extract(formats.read(Path(sys.argv[3]), "text"))
    print(f"facts with a triplet: {sum(bool(record.objects) for record in facts)} of {len(facts)}")
    print(config.calibration)


if __name__ == "__main__":
    main()
