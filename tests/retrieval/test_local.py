import json
import math
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from fairseq_setie import SetieError
from fairseq_setie.retrieval import local
from fairseq_setie.retrieval.corpora import Document
from fairseq_setie.retrieval.index import NAMESAKES, build_index, open_index, shown


def index_of(folder, *texts, title=""):
    assert build_index((Document(str(n), title, text) for n, text in enumerate(texts)), folder) == len(texts)
    return open_index(folder)


def ids(index, text, count=5, spelling=False):
    return [int(hit.document.id) for hit in index.search([text], count, spelling)[0]]


def test_scores_are_those_of_plain_bm25(tmp_path):
    draw = random.Random(0)
    vocabulary = [f"w{n}" for n in range(40)]
    texts = [draw.choices(vocabulary, range(40, 0, -1), k=draw.randint(3, 30)) for _ in range(600)]
    index, average = index_of(tmp_path, *map(" ".join, texts)), sum(map(len, texts)) / len(texts)
    holders = {word: sum(word in text for text in texts) for word in vocabulary}

    def bm25(word, text):
        count, idf = text.count(word), math.log(1 + (len(texts) - holders[word] + 0.5) / (holders[word] + 0.5))
        return idf * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * len(text) / average))

    for _ in range(30):
        query = draw.sample(vocabulary, draw.randint(1, 12))
        scores = [sum(bm25(word, text) for word in query) for text in texts]
        (hits,) = index.search([" ".join(query)], 5, False)
        assert [hit.score for hit in hits] == pytest.approx(sorted(scores, reverse=True)[:5], abs=1e-3)
        assert [hit.score for hit in hits] == pytest.approx([scores[int(hit.document.id)] for hit in hits], abs=1e-3)


def test_three_languages_share_an_index(tmp_path):
    index = index_of(
        tmp_path, "The cooks were running.", "京北的学大", "他在北京大学读书。", "दिल्ली राजधानी है।", "दाल ले ली"
    )
    assert ids(index, "a cook runs") == [0]
    assert ids(index, "北京大学") == ids(index, "北 京 大 学") == [2, 1]
    assert ids(index, "दिल्ली में") == [3]
    assert ids(index, "the were") == []
    assert index.frequencies(["cooking", "北京", "absent"]) == [1, 1, 0]


def test_ties_keep_the_order_of_the_corpus_across_segments(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "WRITER_MEMORY", 15_000_000)
    texts = [f"soup {' '.join(f'w{n}x{k}' for k in range(60))}" for n in range(4000)]
    index = index_of(tmp_path, *texts, title="Soup")
    assert len(json.loads((tmp_path / "meta.json").read_text())["segments"]) > 1
    assert ids(index, "soup") == [0, 1, 2, 3, 4]
    assert ids(index, "soup", 10**12) == list(range(4000))
    for key, spelling in ("soup", False), ("suop", True):
        assert [int(document.id) for document in index.titled([key], spelling)[0]] == list(range(NAMESAKES))


@pytest.mark.parametrize("typo", ["hmpson", "hamppson", "hapmson", "hanpson"])
def test_an_unknown_term_stands_for_scored_near_terms(tmp_path, typo):
    index = index_of(tmp_path, "Hampson wrote on many other moths", "Hampson", "Sampsons")
    assert ids(index, typo) == []
    assert ids(index, typo, spelling=True) == [1, 0]
    assert ids(index, "sampson", spelling=True) == [2]


def test_an_index_can_be_moved_and_holds_no_path(tmp_path):
    identity = index_of(tmp_path / "here", "soup").identity
    moved = (tmp_path / "here").rename(tmp_path / "there")
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in moved.iterdir())
    assert ids(open_index(moved), "soup") == [0]
    assert index_of(tmp_path / "same", "soup").identity == identity != index_of(tmp_path / "other", "tea").identity


@pytest.fixture
def public():
    """A folder that any user can enter, unlike pytest's own."""
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)
    os.umask(umask)


def search_without_privileges(folder):
    """Root may write anywhere, so that child becomes the user nobody."""
    code = f"""
import encodings.utf_8_sig, os  # that user may be unable to read the standard library
from fairseq_setie import SetieError
from fairseq_setie.retrieval.local import LocalIndex, Path
if os.getuid() == 0:
    os.setuid(65534)
try:
    print(LocalIndex(Path({str(folder)!r})).search(["soup"], 1, False)[0][0].document.text, end="")
except SetieError as error:
    print(error)
"""
    (temporary := folder.with_name("tmp")).mkdir()
    temporary.chmod(0o777)
    environment = os.environ | {"TMPDIR": str(temporary)}
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert (result.stderr, list(temporary.iterdir())) == ("", [])
    return result.stdout


@pytest.mark.parametrize("lock_files", [True, False])
def test_a_read_only_index_or_another_users_opens(public, lock_files):
    index_of(folder := public / "index", "tea", "miso soup")
    for path in () if lock_files else list(folder.glob("*.lock")):
        path.unlink()
    for path in [*folder.iterdir(), folder]:
        path.chmod(path.stat().st_mode & ~0o222)
    assert search_without_privileges(folder) == "miso soup"


def test_a_private_index_is_not_called_damaged(public):
    index_of(folder := public / "index", "soup")
    (folder / "meta.json").chmod(0)
    assert "meta.json: Permission denied; its owner can share" in search_without_privileges(folder)


def test_what_is_no_sound_index_is_refused(tmp_path):
    with pytest.raises(SetieError, match="is no index; build one"):
        open_index(tmp_path)
    index_of(tmp_path, "soup")
    postings = next(tmp_path.glob("*.idx"))
    postings.unlink()  # a thread of tantivy's may still have it mapped, and would crash if it shrank
    postings.touch()
    with pytest.raises(SetieError, match="damaged"):
        open_index(tmp_path)
    (tmp_path / local.MANIFEST).write_text('{"version": 99}')
    with pytest.raises(SetieError, match="format 1; build it again"):
        open_index(tmp_path)


def test_nothing_is_overwritten_unasked_or_by_a_failed_build(tmp_path, setie):
    corpus, out = tmp_path / "corpus.tsv", tmp_path / "index"
    index_of(out, "soup")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "mine.txt").touch()
    for content, arguments, message in (
        ("1\ttea\n", [out], "pass --overwrite"),
        ("1\ttea\n", [tmp_path / "notes", "--overwrite"], "is no index"),
        ("1\ttea\n", [tmp_path, "--overwrite"], "one in the other"),
        ("1\ttea\n2\n", [out, "--overwrite"], "corpus.tsv:2"),
        ("", [out, "--overwrite"], "no documents"),
    ):
        corpus.write_text(content)
        status, _, error = setie("index", corpus, "--out", *arguments)
        assert status == 1 and message in error
        assert ids(open_index(out), "soup") == [0]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["corpus.tsv", "index", "notes"]


def test_a_killed_build_leaves_the_old_index_and_the_same_command_finishes(tmp_path):
    out = tmp_path / "index"
    index_of(out, "soup")
    command = [sys.executable, "-m", "fairseq_setie", "index", "-", "--out", out, "--overwrite"]
    corpus = b"".join(b"%d\t%s\n" % (n, b"tea " * 50) for n in range(2000))
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(corpus)  # more than a pipe holds, so the build is under way
        process.stdin.flush()
        process.kill()
    assert ids(open_index(out), "soup") == [0]
    subprocess.run(command, input=corpus, check=True)
    assert len(open_index(out)) == 2000
    assert list(tmp_path.iterdir()) == [out]


def test_credentials_are_not_shown():
    assert shown("https://me:p@ss/word@example.org/wiki") == "https://example.org/wiki"
