import gzip
import itertools
import json
import pickle
import subprocess
import sys
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest

from fairseq_setie import Record, SetieError
from fairseq_setie.cli import retrieve
from fairseq_setie.retrieval import Retrieval, Retriever, resuming, retriever
from fairseq_setie.retrieval.corpora import Document
from fairseq_setie.retrieval.index import build_index

CORPUS = [
    Document("york", "York", "York is a city in England. It has walls."),
    Document("nyc", "New York", "New York (NY) is a city in America. It has a subway."),
    Document("apple", "The Big Apple", "New York (NY) is a city in America. It has a subway."),
    Document("planet", "Mercury (planet)", "Mercury is the planet nearest the Sun."),
    Document("metal", "Mercury (element)", "Mercury is a toxic liquid metal."),
    Document("film", "Amélie (film)", "It is a French comedy of 2001."),
    Document("city", "City", "A city is a large place where people live."),
    Document("it", "It (novel)", "A novel about a clown in a drain."),
    Document("beijing", "北京", "北京是中国的首都。"),
    Document("delhi", "दिल्ली", "दिल्ली भारत की राजधानी है।"),
    *(Document(f"filler{n}", "", f"The city had {n} trams.") for n in range(20)),
]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    build_index(CORPUS, folder)
    return folder


def context(index, text, **settings):
    (record,) = Retriever(index, Retrieval(reranker=None, **settings)).retrieve([Record("1", text)])
    return record.context


def found(index, text, **settings):
    return [entry["doc_id"] for entry in context(index, text, **settings)]


def test_without_a_reranker_passages_keep_the_order_of_their_documents(index):
    first, second = context(index, "toxic mercury")
    assert first["text"] == "Mercury (element): Mercury is a toxic liquid metal."
    assert (first["doc_id"], second["doc_id"]) == ("metal", "planet") and first["score"] > second["score"]
    assert found(index, "toxic mercury", documents=1) == ["metal"]


def test_one_text_under_two_titles_comes_once(index):
    assert found(index, "subway") == ["nyc"]
    assert found(index, "new york, the big apple", titles=True, passages=5).count("nyc") == 0


@pytest.mark.parametrize("flags", [{}, {"titles": True, "spelling": True}])
def test_any_text_is_a_query(index, flags):
    for text in "", " \n", "the", "zzzzzz", '"(*', "🙂", "x" * 1_000_000:
        assert context(index, text, **flags) == ()
    for text in "-toxic", "title:[toxic TO", "NOT toxic^99 AND", "toxic " + " ".join(map(hex, range(130_000))):
        assert found(index, text, **flags) == ["metal"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("walls in england are not in new york", "nyc"),
        ("a toxic liquid metal in AMELIE", "film"),
        ("it is a city with walls in england", "york"),
        ("mercury is toxic", "metal"),
        ("mercury and the sun", "planet"),
        ("clown drain 我去北京了", "beijing"),
        ("clown drain दिल्ली में", "delhi"),
    ],
)
def test_the_most_informative_title_comes_first(index, text, expected):
    assert found(index, text, titles=True, passages=1) == [expected]


def test_a_title_gives_its_first_sentence_and_bm25_fills_up(index):
    texts = [entry["text"] for entry in context(index, "a clown in new york", titles=True)]
    assert texts == ["New York is a city in America.", "It (novel): A novel about a clown in a drain."]


@pytest.mark.parametrize("typo", ["nw york", "new yorrk", "new yrok", "new yprk", "newyork"])
def test_titles_match_within_a_typo(index, typo):
    text = f"toxic liquid in {typo}"
    assert found(index, text, titles=True, spelling=True, passages=1) == ["nyc"]
    assert found(index, text, titles=True, passages=1) != ["nyc"]


def test_records_are_read_lazily_and_keep_all_but_their_context(index):
    endless = (Record(str(n), "toxic", tokens=((0, 5),), context=({},), meta=n) for n in itertools.count())
    records = list(itertools.islice(Retriever(index, Retrieval(reranker=None)).retrieve(endless), 300))
    assert [(record.id, record.meta, record.tokens) for record in records] == [
        (str(n), n, ((0, 5),)) for n in range(300)
    ]
    assert {record.context[0]["doc_id"] for record in records} == {"metal"}


class Shortest:
    """A re-ranker that prefers short passages, and notes what it was asked."""

    def __init__(self):
        self.asked = []

    def score(self, pairs):
        self.asked += pairs
        return [-len(passage) for _, passage in pairs]


@pytest.mark.parametrize("preselect", ["lexical", "sample"])
def test_only_candidates_are_reranked_whatever_the_order_of_the_records(index, monkeypatch, preselect):
    model = Shortest()
    monkeypatch.setattr("fairseq_setie.retrieval.rerankers.load", lambda *_: model)
    finder = Retriever(index, Retrieval(documents=20, candidates=3, preselect=preselect, titles=True))
    records = [Record("1", text) for text in ("trams", "a city", "amelie in york")]
    results = list(finder.retrieve(records))
    assert [sentence for sentence, _ in model.asked] == ["trams"] * 3 + ["a city"] * 3
    assert [entry["text"] for entry in results[1].context] == sorted((text for _, text in model.asked[3:]), key=len)[:2]
    assert list(finder.retrieve(records[::-1])) == results[::-1]


def test_threads_share_a_retriever(index):
    finder = Retriever(index, Retrieval(reranker=None, titles=True, spelling=True))
    records = [Record(document.id, document.text + " yrok") for document in CORPUS]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: list(finder.retrieve(records)), range(8)))
    assert results == [list(finder.retrieve(records))] * 8


def test_options_change_only_the_settings_that_they_name():
    parser = ArgumentParser()
    retrieve.add_settings(parser)
    base = Retrieval(documents=9, titles=True, spelling=True)
    assert retrieve.settings(parser.parse_args([]), base) == Retrieval(**json.loads(json.dumps(asdict(base))))
    changed = retrieve.settings(parser.parse_args(["--reranker", "none", "--no-titles"]), base)
    assert changed == Retrieval(documents=9, reranker=None, spelling=True)
    with pytest.raises(SetieError, match="passages must be a whole number"):
        Retrieval(passages=0)


@pytest.mark.parametrize("missing", ["torch", "tantivy"])
def test_missing_packages(index, missing):
    code = f"import sys; sys.modules[{missing!r}] = None; from fairseq_setie.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "retrieve", index, "--format", "text", "--reranker", "none"]
    result = subprocess.run(command, input="toxic\n", capture_output=True, text=True)
    if missing == "torch":
        assert json.loads(result.stdout)["context"][0]["doc_id"] == "metal"
    else:
        assert result.stderr == f"retrieval needs {missing}; in a clone, run pip install '.[retrieval]'\n"


def test_an_interrupted_run_resumes_only_as_the_same_run(index, tmp_path, setie, monkeypatch):
    source, other, out = tmp_path / "in.txt", tmp_path / "other.txt", tmp_path / "out.jsonl.gz"
    source.write_text("".join(f"{n} trams\n" for n in range(11)))
    other.write_text(source.read_text() + "more\n")
    build_index(CORPUS[1:], tmp_path / "index")
    flags = "--format", "text", "--reranker", "none"
    _, whole, _ = setie("retrieve", index, source, *flags)
    asked, contexts = [], Retriever._contexts

    def interrupted(self, sentences):
        asked.append(sentences[0])
        if len(asked) == 3:
            raise KeyboardInterrupt
        return contexts(self, sentences)

    monkeypatch.setattr(Retriever, "_contexts", interrupted)
    for module in retriever, resuming:
        monkeypatch.setattr(module, "CHUNK", 3)
    flags += "--out", out
    assert setie("retrieve", index, source, *flags)[0] == 130 and not out.exists()
    journal = tmp_path / "out.jsonl.gz.unfinished"
    with journal.open("a") as file:
        file.write('{"id": "7"}\n{"id": "8"}\n{"id": "9", "te')

    for arguments, change in (
        ([index, other], "input"),
        ([tmp_path / "index", source], "index"),
        ([index, source, "--titles"], "titles"),
    ):
        status, _, error = setie("retrieve", *arguments, *flags)
        assert status == 1 and f"differs in: {change}." in error
    assert setie("retrieve", index, source, *flags)[0] == 0
    assert asked[3:] == ["6 trams", "9 trams"]
    assert gzip.decompress(out.read_bytes()).decode() == whole and not journal.exists()


@pytest.mark.parametrize("notes", ["my notes\n", "my notes"])
def test_a_journal_replaces_no_other_file(tmp_path, notes):
    (tmp_path / "out.unfinished").write_text(notes)
    with pytest.raises(SetieError, match="is no journal"), resuming.journal_for(tmp_path / "out", {}):
        pass
    assert (tmp_path / "out.unfinished").read_text() == notes


def test_a_pickle_opens_the_same_index_with_the_same_settings(index, tmp_path, monkeypatch):
    monkeypatch.chdir(index.parent)
    pickled = pickle.dumps(Retriever(index.name, Retrieval(passages=1, reranker=None)))
    monkeypatch.chdir(tmp_path)
    (record,) = pickle.loads(pickled).retrieve([Record("1", "mercury is toxic")])
    assert [passage["doc_id"] for passage in record.context] == ["metal"]
