"""Retrieval with the default re-ranker, beside bm25s with the CrossEncoder of sentence-transformers.

    python benchmarks/reranking.py CONLL [--corpus FILE] [--sentences 200]

The queries are the first sentences of CONLL, and without a corpus its others are the documents. The peer searches for
as many documents, and then scores the very passages that we do, without the time for cutting them.
"""

import argparse
import tempfile
import time
from pathlib import Path

import bm25s
import Stemmer
import torch
from sentence_transformers import CrossEncoder

from fairseq_setie import formats
from fairseq_setie.compute.kernels import gains_from_bf16
from fairseq_setie.retrieval import Retrieval, Retriever
from fairseq_setie.retrieval.corpora import Document, read_corpus
from fairseq_setie.retrieval.index import build_index

SETTINGS = Retrieval()


def seconds(call):
    """The faster of two runs."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def ours(documents, queries):
    """The seconds, and the pairs that were scored."""
    with tempfile.TemporaryDirectory() as folder:
        build_index(documents, folder)
        retriever, calls = Retriever(folder, device="cpu"), {}
        score = retriever._reranker.score
        retriever._reranker.score = lambda pairs: score(calls.setdefault(pairs[0], pairs))
        return seconds(lambda: list(retriever.retrieve(queries))), [pair for each in calls.values() for pair in each]


def peers(documents, queries, pairs):
    """The seconds in each precision."""
    words = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "return_ids": False, "show_progress": False}
    index = bm25s.BM25(k1=1.2, b=0.75, backend="numba")
    index.index(bm25s.tokenize([f"{each.title} {each.text}" for each in documents], **words), show_progress=False)
    texts = [each.text for each in queries]
    search = seconds(lambda: index.retrieve(bm25s.tokenize(texts, **words), k=SETTINGS.documents, show_progress=False))
    for name, dtype in {"fp32": torch.float32, "bf16": torch.bfloat16}.items():
        if name == "fp32" or gains_from_bf16(torch.device("cpu")):
            model = CrossEncoder(SETTINGS.reranker, device="cpu", model_kwargs={"dtype": dtype})
            yield name, search + seconds(lambda model=model: model.predict(pairs, show_progress_bar=False))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("conll", type=Path)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--sentences", type=int, default=200)
    args = parser.parse_args()
    records = list(formats.read(args.conll, "conll"))
    queries, others = records[: args.sentences], records[args.sentences :]
    documents = [*read_corpus(args.corpus)] if args.corpus else [Document(each.id, "", each.text) for each in others]
    own, pairs = ours(documents, queries)
    print(f"{len(queries)} sentences, {len(documents):,} documents, {len(pairs):,} pairs to score\n")
    print(f"| | Seconds | Relative |\n|---|--:|--:|\n| `Retriever` | {own:.2f} | 1 |")
    for name, each in peers(documents, queries, pairs):
        print(f"| bm25s and CrossEncoder, {name} | {each:.2f} | {each / own:.2f} |", flush=True)


if __name__ == "__main__":
    main()
