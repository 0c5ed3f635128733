"""Counts the objects of whole documents that are lost to the edge of a window, and what the margins cost.

python benchmarks/window_edges.py DATA_FOLDER [--window 128]
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from pathlib import Path

from fairseq_setie import Record, formats
from fairseq_setie.data.augmentation import joined
from fairseq_setie.data.examples import LEFT_OUT, NO_WINDOW, examples_of
from fairseq_setie.models.config import ModelConfig
from fairseq_setie.models.table import kind_for
from fairseq_setie.schema import Schema
from fairseq_setie.text.words import words_of


def corpora(folder: Path) -> Iterator[tuple[str, list[Record]]]:
    yield "Chia", list(formats.read(folder / "chia", "brat", skip_bad=True))
    documents: dict[str, list[Record]] = {}
    for sentence in formats.read(folder / "scierc/dygie/train.json", "dygie"):
        documents.setdefault(sentence.id.rpartition("-")[0], []).append(sentence)
    yield "SciERC", [replace(reduce(joined, each), tokens=None) for each in documents.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--window", type=int, default=128)
    args, kind = parser.parse_args(), kind_for("pointer")
    architecture, tokenizer = kind.describe("FacebookAI/roberta-base", "pointer")
    print("| Corpus | Documents | Objects that fit | Lost | Subwords read, for one of text |\n|---|--:|--:|--:|--:|")
    for name, records in corpora(args.data):
        schema, notes, sizes = Schema(), Counter[str](), Counter[str]()
        schema.learn(item for record in records for item in record.objects)
        config = ModelConfig(kind, "pointer", schema, tokenizer, architecture, args.window)
        for record in records:
            words = [(start, len(tokenizer.word(record.text[start:end]).ids)) for start, end in words_of(record)]
            fitting = []
            for item in record.objects:
                edges = [at for argument in item.arguments for span in argument.spans for at in span]
                if sum(size for start, size in words if min(edges) <= start < max(edges)) <= args.window:
                    fitting.append(item)
            examples = examples_of(replace(record, objects=tuple(fitting)), config, record.id, notes)
            sizes.update(objects=len(fitting), text=sum(size for _, size in words))
            sizes.update(read=sum(len(each.source.ids) - 2 for each in examples))
        lost, objects, cost = notes[LEFT_OUT + NO_WINDOW], sizes["objects"], sizes["read"] / sizes["text"]
        print(f"| {name} | {len(records):,} | {objects:,} | {lost} ({lost / objects:.2%}) | {cost:.2f} |")


if __name__ == "__main__":
    main()
