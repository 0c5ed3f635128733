"""Against a real server: scripts/opensearch.sh .venv/bin/pytest tests/retrieval/test_opensearch_server.py"""

import json
import os
import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest
from opensearchpy import ConnectionError, Urllib3HttpConnection

from fairseq_setie.errors import SetieError
from fairseq_setie.retrieval import opensearch_client
from fairseq_setie.retrieval.corpora import Document
from fairseq_setie.retrieval.index import NAMESAKES, build_index, open_index
from fairseq_setie.retrieval.opensearch import OpenSearchIndex, build

SERVER = os.environ.get("SETIE_OPENSEARCH_URL")
pytestmark = pytest.mark.skipif(not SERVER, reason="needs a server; run under scripts/opensearch.sh")

CORPUS = [
    Document("film", "Amélie (film)", "A shy waitress changes the lives of her neighbours in Paris."),
    Document("river", "Danube", "The river flows through ten countries. Ships are sailing on the river."),
    Document("zh", "北京大学", "北京大学是中国的一所大学。"),
    Document("zh2", "京都", "京都在日本，学生很多，北方很大。"),
    Document("hi", "ताजमहल", "ताजमहल आगरा में एक मक़बरा है।"),
    Document("hi2", "गंगा", "गंगा भारत की एक नदी है।"),
    Document("twin", "", "first kangaroo"),
    Document("twin", "", "second kangaroo"),
    Document("blank", "", ""),
    *(Document(f"m{i}", f"Mercury (sense {i})", "quicksilver") for i in range(NAMESAKES + 5)),
]
OLD, NEW = [Document("old", "", "word")], [Document("new", "", "word")]


@pytest.fixture(scope="module")
def admin():
    return opensearch_client.connect(f"{SERVER}/unused")[0]


@pytest.fixture(scope="module")
def prefix(admin):
    prefix = f"test-{secrets.token_hex(4)}"
    yield prefix
    for name in admin.indices.get(index=f"{prefix}-*"):
        admin.indices.delete(index=name)


@pytest.fixture
def name(prefix):
    return f"{prefix}-{secrets.token_hex(4)}"


@pytest.fixture
def url(name):
    return f"{SERVER}/{name}"


@pytest.fixture(scope="module", params=[1, 3], ids=["one shard", "three shards"])
def index(request, admin, prefix):
    name = f"{prefix}-shards{request.param}"
    template = {"index_patterns": [f"{name}-setie-*"], "template": {"settings": {"number_of_shards": request.param}}}
    admin.indices.put_index_template(name=name, body=template)
    assert build(iter(CORPUS), f"{SERVER}/{name}", False) == len(CORPUS)
    admin.indices.delete_index_template(name=name)
    assert admin.count(index=name)["_shards"]["total"] == request.param
    return OpenSearchIndex(f"{SERVER}/{name}")


def ids(index, text, count=5, spelling=False):
    return [hit.document.id for hit in index.search([text], count, spelling)[0]]


def indexes(admin, name):
    return list(admin.indices.get(index=f"{name}*"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("AMELIE", ["film"]),
        ("a ship sailed", ["river"]),
        ("北京在哪里", ["zh", "zh2"]),
        ("आगरा कहाँ है", ["hi"]),
        ("kangaroo", ["twin", "twin"]),
        ("quicksilver", ["m0", "m1", "m2", "m3", "m4"]),
        ('title:( -danube AND "[* \\ \ud800\0', ["river"]),
        ("", []),
        ("of the ?!", []),
    ],
    ids=ascii,
)
def test_search(index, text, expected):
    assert ids(index, text) == expected


def test_a_batch_keeps_its_order_and_its_documents(index):
    hits = index.search(["paris", "nothing", "गंगा"] * 50, 1, False)
    assert [[hit.document for hit in found] for found in hits] == [[CORPUS[0]], [], [CORPUS[5]]] * 50
    assert index.search([], 1, True) == []
    assert len(ids(index, "quicksilver", count=10**6)) == NAMESAKES + 5
    assert len(index) == len(CORPUS)


@pytest.mark.parametrize("spelling", [False, True])
def test_a_long_text_is_a_valid_query(index, spelling):
    assert ids(index, "danube " + " ".join(f"w{i}" for i in range(5000)), spelling=spelling) == ["river"]
    assert ids(index, "danube " + "x" * 50_000, spelling=spelling) == ["river"]


@pytest.mark.parametrize(("text", "expected"), [("dnaube", "river"), ("waitres", "film"), ("ताजमहन", "hi")])
def test_spelling(index, text, expected):
    assert ids(index, text) == []
    assert ids(index, text, spelling=True) == [expected]


def test_it_ranks_as_the_index_on_disk_does(index, tmp_path):
    build_index(CORPUS, tmp_path / "index")
    texts = ["ships ship sailing paris", "kangaro rivre waitress", "北京学生", "भारत आगरा नदी", "quicksilver second"]
    for spelling in False, True:
        both = [each.search(texts, 5, spelling) for each in (index, open_index(tmp_path / "index"))]
        for ours, theirs in zip(*both, strict=True):
            assert [hit.document for hit in ours] == [hit.document for hit in theirs]


def test_threads_may_share_an_index(index, caplog):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: ids(index, text), ["paris", "danube"] * 4)) == [["film"], ["river"]] * 4
    assert not caplog.records


def test_the_most_corrections_fit_one_query(url):
    roots = ["".join(letter * 2 for letter in letters) for letters in product("bcdfghk", repeat=3)]
    build([Document("all", "", " ".join(root + end for root in roots for end in "mnpq"))], url, False)
    assert ids(OpenSearchIndex(url), " ".join(roots), spelling=True) == ["all"]


def test_frequencies(index):
    assert index.frequencies(["rivers", "river", "kangaroo", "unseen", "quicksilver", "北"]) == [1, 1, 2, 0, 25, 2]
    assert index.frequencies([]) == []


def test_titles(index):
    keys = ["amelie", "北 京 大 学", "dnaube", "", "x", "amelie", "mercury", " ".join(["ताजमहल" * 10] * 12)]
    exact = [[CORPUS[0]], [CORPUS[2]], [], [], [], [CORPUS[0]], CORPUS[9 : 9 + NAMESAKES], []]
    assert index.titled(keys, False) == exact
    assert index.titled(keys, True) == [*exact[:2], [CORPUS[1]], *exact[3:]]


def test_a_missing_index(url):
    with pytest.raises(SetieError, match="no such index; build it"):
        OpenSearchIndex(url)


def test_an_index_is_replaced_only_when_asked(admin, name, url):
    build(OLD, url, False)
    old = OpenSearchIndex(url)
    with pytest.raises(SetieError, match="--overwrite"):
        build(NEW, url, False)
    assert ids(old, "word") == ["old"]
    build(NEW, url, True)
    new = OpenSearchIndex(url)
    assert ids(new, "word") == ["new"]
    assert indexes(admin, name) == [new.identity] != [old.identity]
    with pytest.raises(SetieError, match="replaced or deleted while in use"):
        ids(old, "word")


@pytest.mark.parametrize("as_alias", [False, True])
def test_someone_elses_index_is_left_alone(admin, name, url, as_alias):
    theirs = f"{name}-setie-0" if as_alias else name
    admin.indices.create(index=theirs, body={"aliases": {name: {}} if as_alias else {}})
    for action in lambda: build(NEW, url, True), lambda: OpenSearchIndex(url):
        with pytest.raises(SetieError, match="did not build this index"):
            action()
    assert indexes(admin, name) == [theirs]


def test_lookalikes_and_indexes_with_another_alias_are_kept(admin, name, url):
    build(OLD, url, False)
    old, lookalike = OpenSearchIndex(url).identity, f"{name}-setie-0"
    admin.indices.put_alias(index=old, name=f"{name}-backup")
    admin.indices.create(index=lookalike, body={"aliases": {f"{lookalike}-unfinished": {}}})
    build(NEW, url, True)
    build(NEW, url, True)
    assert set(indexes(admin, name)) == {old, lookalike, OpenSearchIndex(url).identity}


def test_another_format_is_refused_and_can_be_rebuilt(url, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("fairseq_setie.retrieval.opensearch_build.FORMAT_VERSION", 0)
        build(OLD, url, False)
    with pytest.raises(SetieError, match=r"has format 0.*--overwrite"):
        OpenSearchIndex(url)
    build(NEW, url, True)


def test_a_failed_build_leaves_only_the_old_index(admin, name, url):
    def interrupted():
        yield from NEW
        raise KeyboardInterrupt

    build(OLD, url, False)
    with pytest.raises(KeyboardInterrupt):
        build(interrupted(), url, True)
    with pytest.raises(SetieError, match="no documents"):
        build([], url, True)
    assert ids(OpenSearchIndex(url), "word") == ["old"]
    assert len(indexes(admin, name)) == 1


KILLED = """
import os, sys
from fairseq_setie.retrieval.corpora import Document
from fairseq_setie.retrieval.opensearch import build
build((Document("new", "", "word") if i < 2500 else os._exit(9) for i in range(3000)), sys.argv[1], True)
"""


def test_a_killed_build_is_cleaned_up_by_the_next(admin, name, url):
    build(OLD, url, False)
    assert subprocess.run([sys.executable, "-c", KILLED, url]).returncode == 9
    assert ids(OpenSearchIndex(url), "word") == ["old"]
    assert len(indexes(admin, name)) == 2
    build(NEW, url, True)
    assert ids(OpenSearchIndex(url), "word") == ["new"]
    assert len(indexes(admin, name)) == 1


def test_of_two_builds_at_once_the_later_wins(admin, name, url):
    def overtaken():
        build(NEW, url, True)
        yield from OLD

    with pytest.raises(SetieError, match="replaced or deleted"):
        build(overtaken(), url, True)
    assert ids(OpenSearchIndex(url), "word") == ["new"]
    assert len(indexes(admin, name)) == 1


def test_any_request_may_be_repeated_after_its_answer_is_lost(admin, name, url, monkeypatch):
    def forgetful(self, method, *arguments, **options):
        answer = perform(self, method, *arguments, **options)
        if method != "GET" and (method, arguments) not in seen:
            seen.append((method, arguments))
            raise ConnectionError("N/A", "lost", OSError())
        return answer

    build(OLD, url, False)
    perform, seen = Urllib3HttpConnection.perform_request, []
    with monkeypatch.context() as patch:
        patch.setattr(opensearch_client, "FIRST_WAIT", 0)
        patch.setattr(Urllib3HttpConnection, "perform_request", forgetful)
        assert build(NEW, url, True) == 1
    assert ids(OpenSearchIndex(url), "word") == ["new"]
    assert len(indexes(admin, name)) == 1


def test_the_two_commands(setie, url, tmp_path):
    corpus, sentences = tmp_path / "corpus.jsonl", tmp_path / "sentences.txt"
    corpus.write_text("".join(json.dumps(document._asdict()) + "\n" for document in CORPUS))
    sentences.write_text("ships on the danube\nnothing matches\n")
    assert setie("index", corpus, "--out", url)[0] == 0
    assert setie("index", corpus, "--out", url)[0] == 1
    status, out, _ = setie("retrieve", url, sentences, "--format", "text", "--reranker", "none")
    found = [{entry["doc_id"] for entry in json.loads(line)["context"]} for line in out.splitlines()]
    assert (status, found) == (0, [{"river"}, set()])
