"""Retrieval's quality on Cranfield, and its memory and speed on a synthetic corpus, against bm25s.

python benchmarks/retrieval.py quality CRANFIELD [--reranker NAME]
python benchmarks/retrieval.py speed FOLDER [--documents 1000000]
python benchmarks/retrieval.py mentions INDEX CORPUS CONLL
python benchmarks/retrieval.py ceiling CORPUS GOLD PLAIN READING

`speed` keeps the corpus and both indexes in FOLDER, so a second run only times the queries. It needs bm25s, numba and
PyStemmer. Times are CPU times on one thread.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import mean, median

import numpy as np

from fairseq_setie import formats
from fairseq_setie.io.outputs import replacing
from fairseq_setie.retrieval import Retrieval, Retriever
from fairseq_setie.retrieval.corpora import read_corpus
from fairseq_setie.retrieval.index import build_index, open_index
from fairseq_setie.retrieval.terms import title_key, words
from fairseq_setie.scoring import Rule, evaluate
from fairseq_setie.typos import misspelt

VOCABULARY = 500_000
COMMONEST = "the of and in a to was is for as on by with that at it an are this be or their not but they"
"""Stop words of both systems. They take the first ranks, as in English."""


def quality(args):
    queries = list(read_corpus(args.cranfield / "queries.jsonl"))
    relevant = defaultdict(set)
    for line in (args.cranfield / "qrels.tsv").read_text().splitlines()[1:]:
        query, document, grade = line.split("\t")
        if int(grade) > 0:
            relevant[query].add(document)

    def ndcg(rankings):
        def gain(hits):
            return sum(hit / math.log2(rank + 2) for rank, hit in enumerate(hits[:10]))

        return mean(
            gain([hit.document.id in relevant[query.id] for hit in hits]) / gain([True] * len(relevant[query.id]))
            for query, hits in zip(queries, rankings, strict=True)
        )

    with tempfile.TemporaryDirectory() as folder:
        build_index(read_corpus(args.cranfield / "corpus.jsonl"), folder)
        found = open_index(folder).search([query.text for query in queries], args.depth, False)
    print(f"nDCG@10, BM25: {ndcg(found):.4f}", flush=True)
    if args.reranker != "none":
        from fairseq_setie.retrieval import rerankers

        pairs = [(query.text, hit.document.text) for query, hits in zip(queries, found, strict=True) for hit in hits]
        scores = iter(rerankers.load(args.reranker).score(pairs))
        reranked = [sorted(hits, key=lambda _: -next(scores)) for hits in found]
        print(f"nDCG@10, the top {args.depth} re-ranked by {args.reranker}: {ndcg(reranked):.4f}")


def mentions(args):
    """Of the entity mentions that are the title of a document, the share whose document gets into the context."""
    keys = {document.id: title_key(document.title) for document in read_corpus(args.corpus)}
    titles, random = set(keys.values()), Random(0)
    clean = list(formats.read(args.conll, "conll"))[:: args.every]
    names = [[" ".join(words(item.arguments[0].text)) for item in record.objects] for record in clean]
    total = sum(name in titles for found in names for name in found)
    print(f"{len(clean):,} sentences; {total:,} of their {sum(map(len, names)):,} mentions are a title")
    noisy = [misspelt(record, args.typos, random) for record in clean]
    for flags in (), ("spelling",), ("titles",), ("titles", "spelling"):
        reranker = None if args.reranker == "none" else args.reranker
        retriever = Retriever(args.index, Retrieval(reranker=reranker, **dict.fromkeys(flags, True)))
        for label, records in ("clean", clean), ("typos", noisy):
            start = time.process_time()
            held = [{keys[entry["doc_id"]] for entry in record.context} for record in retriever.retrieve(records)]
            rate = len(records) / (time.process_time() - start)
            hits = sum(name in context for found, context in zip(names, held, strict=True) for name in found)
            print(f"{' '.join(flags) or 'BM25':16}{label}: {hits / total:.1%}, {rate:,.0f} sentences/s", flush=True)


def ceiling(args):
    """The most that a context could add: PLAIN's predictions, made right wherever READING's context has the page."""
    keys = {document.id: title_key(document.title) for document in read_corpus(args.corpus)}
    gold, plain, reading = (list(formats.read(path)) for path in (args.gold, args.plain, args.reading))
    covered, ideal = [], []
    for record, guess, read in zip(gold, plain, reading, strict=True):
        pages = {keys[entry["doc_id"]] for entry in read.context}
        known = [item for item in record.objects if " ".join(words(item.arguments[0].text)) in pages]
        taken = {at for item in known for at in range(*item.arguments[0].spans[0])}
        others = [item for item in guess.objects if taken.isdisjoint(range(*item.arguments[0].spans[0]))]
        covered.append(replace(record, objects=tuple(known)))
        ideal.append(replace(record, objects=(*known, *others)))
    rule, count = Rule.for_gold(gold), sum(len(record.objects) for record in covered)
    print(f"{count / sum(len(record.objects) for record in gold):.1%} of the mentions have their page in the context")
    for name, found in ("plain", plain), ("reading", reading), ("ideal", ideal):
        macro = evaluate(gold, found, rule, macro=True)[0].averages["macro"].score.f1
        print(f"{name}: macro F1 {macro:.1f}, recall of those {evaluate(covered, found, rule)[0].counts.recall:.1f}")


def texts(count, shortest, longest, seed):
    """Words drawn by Zipf's law. Queries and documents come from the same distribution."""
    syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
    vocabulary = COMMONEST.split()
    for number in range(len(syllables), len(syllables) + VOCABULARY - len(vocabulary)):
        word = ""
        while number:
            number, digit = divmod(number, len(syllables))
            word += syllables[digit]
        vocabulary.append(word)
    vocabulary, random = np.array(vocabulary, dtype=object), np.random.default_rng(seed)
    cumulative = np.cumsum(1 / np.arange(1, VOCABULARY + 1))
    for _ in range(count):
        draws = random.random(random.integers(shortest, longest + 1)) * cumulative[-1]
        yield " ".join(vocabulary[cumulative.searchsorted(draws)])


def speed(args):
    import bm25s
    import Stemmer

    corpus, ours, theirs = (args.folder / f"{args.documents}-{name}" for name in ("corpus.jsonl", "setie", "bm25s"))
    if not corpus.exists():
        with replacing(corpus) as scratch, scratch.open("w") as file:
            for number, text in enumerate(texts(args.documents, 20, 100, seed=0)):
                print(json.dumps({"_id": str(number), "title": "", "text": text}), file=file)
    if not ours.exists():
        measured("setie index", "-m", "fairseq_setie", "index", corpus, "--out", ours)
    if not theirs.exists():
        measured("bm25s index", __file__, "bm25s", corpus, theirs)

    queries = list(texts(args.queries, 8, 24, seed=1))
    index, stemmer = open_index(ours), Stemmer.Stemmer("english")
    peer = bm25s.BM25.load(theirs, mmap=False, override_params={"backend": "numba"}, show_progress=False)

    def search_ours():
        return [[int(hit.document.id) for hit in hits] for hits in index.search(queries, 5, False)]

    def search_theirs():
        tokens = bm25s.tokenize(queries, stopwords="en", stemmer=stemmer, return_ids=False, show_progress=False)
        return peer.retrieve(tokens, k=5, n_threads=1, backend_selection="numba", show_progress=False).documents

    shared = mean(len(set(a) & set(b)) / 5 for a, b in zip(search_ours(), search_theirs(), strict=True))  # warms up
    rates = defaultdict(list)
    for _ in range(args.repeats):
        for name, search in ("setie", search_ours), ("bm25s, numba", search_theirs):
            start = time.process_time()
            search()
            rates[name].append(len(queries) / (time.process_time() - start))
    for name, found in rates.items():
        print(f"{name}: {median(found):,.0f} queries/s ({min(found):,.0f} to {max(found):,.0f})")
    print(f"ratio {median(rates['setie']) / median(rates['bm25s, numba']):.2f}; {shared:.0%} of the hits are shared")


def measured(name, *arguments):
    """Runs Python in a process of its own, whose peak memory is then that of the job."""
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, *arguments]).pid, 0)
    if status:
        sys.exit(f"{name} failed")
    print(f"{name}: {usage.ru_utime + usage.ru_stime:.0f} s, peak {usage.ru_maxrss * 1024 / 1e9:.2f} GB", flush=True)


def index_with_bm25s(args):
    import bm25s
    import Stemmer

    documents = [document.text for document in read_corpus(args.corpus)]
    tokens = bm25s.tokenize(documents, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)
    peer = bm25s.BM25(k1=1.2, b=0.75, backend="numba")
    peer.index(tokens, show_progress=False)
    with replacing(args.out) as scratch:
        peer.save(scratch, show_progress=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for name, run, paths, options in (
        ("quality", quality, ["cranfield"], {"reranker": Retrieval().reranker, "depth": 20}),
        ("speed", speed, ["folder"], {"documents": 1_000_000, "queries": 1000, "repeats": 5}),
        ("mentions", mentions, ["index", "corpus", "conll"], {"reranker": "none", "typos": 0.2, "every": 1}),
        ("ceiling", ceiling, ["corpus", "gold", "plain", "reading"], {}),
        ("bm25s", index_with_bm25s, ["corpus", "out"], {}),
    ):
        command = commands.add_parser(name)
        command.set_defaults(run=run)
        for path in paths:
            command.add_argument(path, type=Path)
        for option, default in options.items():
            command.add_argument(f"--{option}", type=type(default), default=default, help="default: %(default)s")
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
