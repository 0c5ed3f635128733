"""Searching an index on an OpenSearch server. `opensearch_build` says what it holds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ..errors import SetieError
from .corpora import Document
from .index import FORMAT_VERSION, NAMESAKES, Hit
from .opensearch_build import build, published
from .opensearch_client import COUNT, Json, connect, multi_search
from .terms import corrections, may_be_misspelt, near_words, query_terms

__all__ = ["OpenSearchIndex", "build"]

MOST_HITS = 10_000
"""A server's default limit on the hits of one search."""
TERMS_AT_ONCE = 5000

_DOCUMENTS = {"_source": Document._fields, "track_total_hits": False}


class _Stem(NamedTuple):
    frequency: int
    text: str


class OpenSearchIndex:
    """An index on a server. The URL's alias is resolved once, so a rebuild cannot make a run mix two corpora."""

    def __init__(self, url: str) -> None:
        self._client, alias = connect(url)
        self._url = url
        if not (found := published(self._client, alias, url)):
            raise SetieError(f"{url}: there is no such index; build it with `setie index`")
        if found.version != FORMAT_VERSION:
            raise SetieError(
                f"{url}: this index has format {found.version}, and this version of setie reads format "
                f"{FORMAT_VERSION}; build it again with `setie index --overwrite`"
            )
        self._name = found.name
        [everything] = self._ask([COUNT])
        self._size: int = everything["hits"]["total"]["value"]
        self._shards: int = everything["_shards"]["total"]
        self._corrections = lru_cache(50_000)(self._find_corrections)

    @property
    def identity(self) -> str:
        return self._name

    def __len__(self) -> int:
        return self._size

    def search(self, texts: Sequence[str], count: int, spelling: bool) -> list[list[Hit]]:
        if (size := min(count, self._size)) > MOST_HITS:
            raise SetieError(f"OpenSearch returns at most {MOST_HITS:,} documents for a query, not {count:,}")
        asked = [query_terms(text) for text in texts]
        stems = self._stems(term for terms in asked for term in terms)
        searches = [_best(self._weighted(terms, stems, spelling), size) for terms in asked]
        return [
            [Hit(Document(**hit["_source"]), hit["sort"][0]) for hit in answer["hits"]["hits"]]
            for answer in self._ask(searches)
        ]

    def titled(self, keys: Sequence[str], spelling: bool) -> list[list[Document]]:
        distinct = [key for key in dict.fromkeys(keys) if key]
        if not spelling:
            distinct = self._existing(distinct)
        answers = self._ask([_namesakes(key, spelling) for key in distinct])
        found = {
            key: [Document(**hit["_source"]) for hit in answer["hits"]["hits"]]
            for key, answer in zip(distinct, answers, strict=True)
        }
        return [found.get(key, []) for key in keys]

    def frequencies(self, terms: Sequence[str]) -> list[int]:
        stems = self._stems(terms)
        return [stems[term].frequency for term in terms]

    def _weighted(self, terms: Sequence[str], stems: dict[str, _Stem], spelling: bool) -> list[tuple[str, float]]:
        """The stems to search for, with weights. `MOST_QUERY_TERMS * NEAR_TERMS` keeps them under a server's 1,024."""
        weighted = [(stem.text, 1.0) for stem in dict.fromkeys(stems[term] for term in terms) if stem.frequency]
        for term in terms:
            if spelling and not stems[term].frequency and may_be_misspelt(term):
                weighted += self._corrections(term)
        return weighted

    def _find_corrections(self, term: str) -> list[tuple[str, float]]:
        """The weighted stems one edit from `term`. A fuzzy query compares stems, which one typo can change by more."""
        return corrections(self._stems(near_words(term)).values())

    def _stems(self, terms: Iterable[str]) -> dict[str, _Stem]:
        """Each term's stem and document frequency, from each shard's term vector of an artificial document."""
        stems: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for batch, shard in product(_batches(list(set(terms))), range(self._shards)):
            body = {"doc": {"terms": " ".join(batch)}, "term_statistics": True, "offsets": False}
            answer = self._client.termvectors(index=self._name, body=body, preference=f"_shards:{shard}")
            for stem, entry in answer["term_vectors"].get("terms", {}).get("terms", {}).items():
                for term in (batch[token["position"]] for token in entry["tokens"]):
                    stems[term] = stem
                    counts[term] += entry.get("doc_freq", 0)
        return {term: _Stem(counts[term], stem) for term, stem in stems.items()}

    def _existing(self, keys: Sequence[str]) -> list[str]:
        """Those of `keys` that some document has as its title key. One search checks thousands."""
        searches = [
            {
                "size": 0,
                "query": {"terms": {"key": batch}},
                "aggs": {"keys": {"terms": {"field": "key", "size": len(batch), "execution_hint": "map"}}},
            }
            for batch in _batches(keys)
        ]
        return [bucket["key"] for answer in self._ask(searches) for bucket in answer["aggregations"]["keys"]["buckets"]]

    def _ask(self, searches: Sequence[Json]) -> list[Json]:
        return multi_search(self._client, self._name, searches, self._url)


def _best(weighted: Iterable[tuple[str, float]], size: int) -> Json:
    clauses = [{"term": {"terms": {"value": stem, "boost": weight}}} for stem, weight in weighted]
    query: Json = {"bool": {"should": clauses}} if clauses else {"match_none": {}}
    return {"query": query, "size": size, "sort": ["_score", "position"], **_DOCUMENTS}


def _namesakes(key: str, spelling: bool) -> Json:
    near = {"fuzzy": {"key": {"value": key, "fuzziness": 1, "transpositions": True, "rewrite": "constant_score"}}}
    return {"query": near if spelling else {"term": {"key": key}}, "size": NAMESAKES, "sort": "position", **_DOCUMENTS}


def _batches(values: Sequence[str]) -> Iterator[Sequence[str]]:
    return (values[start : start + TERMS_AT_ONCE] for start in range(0, len(values), TERMS_AT_ONCE))
