"""A behaviour suite in the manner of CheckList: what a model keeps of its F1 when the same words are written otherwise.

python benchmarks/behaviour.py MODEL GOLD --format FORMAT [--time]
"""

import argparse
import csv
import re
import textwrap
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate
from pathlib import Path
from random import Random

from fairseq_setie import Argument, Extractor, Record, formats
from fairseq_setie.data.augmentation import joined
from fairseq_setie.scoring import Rule, evaluate
from fairseq_setie.typos import misspelt

FACTS = Path(__file__).with_name("facts")
_UNTYPED_SPACE = re.compile(r" (?=[,.!?;:)%](?: |$)|n't|'(?:s|re|ve|ll|d|m)\b)|(?<=[($]) ")


def rewritten(record: Record, text: str, offsets: Sequence[int] | None = None) -> Record:
    """`record` as the raw `text`. `offsets` maps each old offset to its new one, if they differ."""

    def moved(old: Argument) -> Argument:
        spans = [(offsets[start], offsets[end]) for start, end in old.spans] if offsets else old.spans
        return Argument.at(text, old.role, spans, old.type)

    objects = tuple(replace(item, arguments=tuple(map(moved, item.arguments))) for item in record.objects)
    return Record(record.id, text, objects)


def as_typed(record: Record) -> Record:
    """Without the spaces that tokenising put around punctuation."""
    dropped = {match.start() for match in _UNTYPED_SPACE.finditer(record.text)}
    offsets = list(accumulate((at not in dropped for at in range(len(record.text))), initial=0))
    return rewritten(record, _UNTYPED_SPACE.sub("", record.text), offsets)


def grouped(records: Sequence[Record], size: int) -> list[Record]:
    return [reduce(joined, records[at : at + size]) for at in range(0, len(records), size)]


def wrapped(text: str) -> str:
    return "\n".join(textwrap.wrap(text, 60, break_long_words=False, break_on_hyphens=False))


def titled(text: str) -> str:
    return " ".join(word[:1].upper() + word[1:] for word in text.split(" "))


def variants(gold: list[Record]) -> Iterator[tuple[str, list[Record]]]:
    typed = [*map(as_typed, gold)]
    yield "As in the data set", gold
    yield "As typed, one sentence to a record", typed
    yield "With a typo in a tenth of the words", [misspelt(each, 0.1, Random(each.id)) for each in typed]
    yield "Two sentences with the boundary missed", grouped(gold, 2)
    changes: dict[str, Callable[[str], str]] = {
        "Four sentences to a record": str,
        "The same in lower case": str.lower,
        "The same in capitals": str.upper,
        "The same in title case": titled,
        "The same wrapped at 60 columns": wrapped,
    }
    for name, change in changes.items():
        yield name, [rewritten(each, change(each.text)) for each in grouped(typed, 4)]


def without_stops(record: Record) -> Record:
    """No span ends in a full stop. CoNLL04 has "Texas." as one token, which no raw text can tell from "Texas"."""

    def cut(old: Argument) -> Argument:
        spans = [(start, start + (len(record.text[start:end].rstrip(". ")) or 1)) for start, end in old.spans]
        return Argument.at(record.text, old.role, spans, old.type)

    objects = tuple(replace(item, arguments=tuple(map(cut, item.arguments))) for item in record.objects)
    return replace(record, objects=objects)


def f1(gold: list[Record], found: list[Record]) -> float:
    return evaluate(gold, found, Rule.for_gold(gold))[0].counts.f1


def invariance(extractor: Extractor, gold: list[Record]) -> None:
    print("| Text | F1 | Share of the first | The share if final stops do not count |\n|---|--:|--:|--:|")
    clean = None
    for name, records in variants(gold):
        found = extractor.extract(records)
        exact, stopless = f1(records, found), f1([*map(without_stops, records)], [*map(without_stops, found)])
        clean = clean or (exact, stopless)
        print(f"| {name} | {exact:.1f} | {exact / clean[0]:.2f} | {stopless / clean[1]:.2f} |", flush=True)


def wording(extractor: Extractor) -> None:
    """For a model of sentiment: how often it gives the right polarity, none, or a wrong one."""
    with (FACTS / "wording.tsv").open(encoding="utf-8") as file:
        rows = [*csv.reader(file, delimiter="\t")][1:]
    rows += [["fact", "", record.text] for record in formats.read(FACTS / "test.txt", "text")]
    tallies: dict[str, Counter[str]] = {}
    for (group, label, _), record in zip(rows, extractor.extract(text for *_, text in rows), strict=True):
        found = {item.label for item in record.objects}
        outcome = "right" if found == set(label.split()) else "wrong" if found else "silent"
        tallies.setdefault(group, Counter())[outcome] += 1
    print("\n| Sentences | Right | Nothing found | Wrong |\n|---|--:|--:|--:|")
    for group, tally in tallies.items():
        print(f"| {tally.total()} {group}s | {tally['right']} | {tally['silent']} | {tally['wrong']} |")


def timing(extractor: Extractor, gold: list[Record]) -> None:
    def seconds(texts: list[str]) -> float:
        start = time.perf_counter()
        extractor.extract(texts)
        return time.perf_counter() - start

    print("\n| Sentences | Singly, s | As one document, s |\n|--:|--:|--:|")
    extractor.extract(gold[: len(gold) // 4])  # to warm up
    for size in len(gold) // 9, len(gold) // 3, len(gold):
        texts = [as_typed(each).text for each in gold[:size]]
        print(f"| {size:,} | {seconds(texts):.2f} | {seconds([' '.join(texts)]):.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("gold", type=Path, help="single sentences")
    parser.add_argument("--format", default="jsonl")
    parser.add_argument("--precision")
    parser.add_argument("--time", action="store_true", help="instead, time a document against its sentences")
    args = parser.parse_args()
    extractor, gold = Extractor.load(args.model, precision=args.precision), list(formats.read(args.gold, args.format))
    if args.time:
        timing(extractor, gold)
        return
    invariance(extractor, gold)
    if "POS" in extractor.config.schema.relations:
        wording(extractor)


if __name__ == "__main__":
    main()
