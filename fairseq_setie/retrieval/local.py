"""An index in a folder, by tantivy."""

import hashlib
import json
import shlex
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from ..errors import SetieError
from ..io.files import INDEX_MANIFEST as MANIFEST
from ..io.files import read_json, write_json
from ..io.outputs import INDEX, claimed, replacing
from .corpora import Document
from .index import FORMAT_VERSION, NAMESAKES, Hit
from .terms import corrections, may_be_misspelt, near_words, query_terms, terms, title_key

WRITER_MEMORY = 512_000_000


class LocalIndex:
    def __init__(self, folder: Path) -> None:
        _check_readable(folder)
        if not (folder / MANIFEST).is_file():
            raise SetieError(f"{folder} is no index; build one with `setie index CORPUS --out INDEX`")
        manifest = read_json(folder / MANIFEST)
        if not isinstance(manifest, dict) or manifest.get("version") != FORMAT_VERSION:
            raise SetieError(f"{folder}: this release reads only indexes of format {FORMAT_VERSION}; build it again")
        self.identity = str(manifest.get("digest"))
        with _reporting(folder, "the index is damaged; build it again"):
            try:
                self._schema, self._searcher = _open(folder)
            except ValueError:
                with _writable_view(folder) as view:
                    self._schema, self._searcher = _open(view)
        self._corrections = lru_cache(50_000)(self._find_corrections)

    def __len__(self) -> int:
        return self._searcher.num_docs

    def search(self, texts: Sequence[str], count: int, spelling: bool) -> list[list[Hit]]:
        return [self._best(self._query(text, spelling), count) for text in texts]

    def titled(self, keys: Sequence[str], spelling: bool) -> list[list[Document]]:
        return [self._titled(key, spelling) for key in keys]

    def frequencies(self, terms: Sequence[str]) -> list[int]:
        return [self._searcher.doc_freq("terms", stem) for stem in _stems(terms)]

    def _query(self, text: str, spelling: bool) -> Query:
        """The BM25 query for `text`. It avoids tantivy's parser, which reads some punctuation as operators."""
        found = query_terms(text)
        clauses = [self._term(stem) for stem in dict.fromkeys(_stems(found))]
        if spelling:
            for term, frequency in zip(found, self.frequencies(found), strict=True):
                if not frequency and may_be_misspelt(term):
                    clauses += [Query.boost_query(self._term(stem), weight) for stem, weight in self._corrections(term)]
        return Query.boolean_query([(Occur.Should, clause) for clause in clauses])

    def _term(self, stem: str) -> Query:
        return Query.term_query(self._schema, "terms", stem, "freq")

    def _find_corrections(self, term: str) -> list[tuple[str, float]]:
        """The weighted stems one edit from `term`. Tantivy's fuzzy query would give all hits the same score."""
        return corrections((self._searcher.doc_freq("terms", stem), stem) for stem in set(_stems(near_words(term))))

    def _best(self, query: Query, count: int) -> list[Hit]:
        """The `count` best hits. Tantivy breaks ties unpredictably, so all that tie for last are fetched and sorted."""
        count = min(count, len(self))
        limit = count + 2
        while True:
            found = self._searcher.search(query, limit, count=False).hits
            scores = [round(score, 4) for score, _ in found]
            if len(found) < limit or scores[-1] < scores[count - 1]:
                break
            limit *= 8
        positions = self._searcher.fast_field_values("position", [address for _, address in found])
        order = sorted(range(len(found)), key=lambda hit: (-scores[hit], positions[hit]))
        return [Hit(self._document(found[hit][1]), scores[hit]) for hit in order[:count]]

    def _titled(self, key: str, spelling: bool) -> list[Document]:
        if spelling:
            query = Query.fuzzy_term_query(self._schema, "key", key)
        elif self._searcher.doc_freq("key", key):
            query = Query.term_query(self._schema, "key", key, "basic")
        else:
            return []
        found = self._searcher.search(query, NAMESAKES, False, "position", order=tantivy.Order.Asc)
        return [self._document(address) for _, address in found.hits]

    def _document(self, address: tantivy.DocAddress) -> Document:
        return Document(*json.loads(self._searcher.doc(address)["document"][0]))


def _open(folder: Path) -> tuple[tantivy.Schema, tantivy.Searcher]:
    """Open the index in `folder`. The searcher maps all files at once, so the folder may go away afterwards."""
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    return index.schema, index.searcher()


@contextmanager
def _writable_view(folder: Path) -> Iterator[Path]:
    """A temporary folder of links to the index, since tantivy writes a lock file even to read."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as view:
        for file in _needed_files(folder):
            try:
                Path(view, file.name).symlink_to(file.resolve())
            except OSError:  # on Windows, few users may make links
                shutil.copyfile(file, Path(view, file.name))
        yield Path(view)


def _needed_files(folder: Path) -> list[Path]:
    """The files that searching needs, which are all of the index's but the hidden ones."""
    return sorted(file for file in INDEX.entries(folder) if not file.name.startswith("."))


def _check_readable(folder: Path) -> None:
    try:
        for file in _needed_files(folder) if folder.is_dir() else ():
            file.open("rb").close()
    except PermissionError as error:
        advice = f"its owner can share the index with chmod -R a+rX {shlex.quote(str(folder))}"
        raise SetieError(f"{error.filename}: {error.strerror}; {advice}") from None


def build(documents: Iterable[Document], folder: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> int:
    with (
        claimed(folder, inputs, overwrite, INDEX),
        replacing(folder) as scratch,
        _reporting(folder, "is there room on the disk?"),
    ):
        scratch.mkdir()
        return _write(documents, scratch)


def _write(documents: Iterable[Document], folder: Path) -> int:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("terms", tokenizer_name="stems", index_option="freq")
    schema.add_text_field("key", tokenizer_name="raw", index_option="basic")
    schema.add_integer_field("position", fast=True)
    schema.add_bytes_field("document", stored=True)
    index = tantivy.Index(schema.build(), str(folder))
    index.config_reader("manual")
    index.register_tokenizer("stems", _analyzer())
    writer = index.writer(WRITER_MEMORY, num_threads=1)  # one keeps up with the reader, and makes the fewest segments
    count, digest = 0, hashlib.sha256()
    try:
        for document in documents:
            stored, entry = json.dumps(document, ensure_ascii=False).encode(), tantivy.Document()
            entry.add_text("terms", " ".join(terms(document.title) + terms(document.text)))
            if key := title_key(document.title):
                entry.add_text("key", key)
            entry.add_integer("position", count)
            entry.add_bytes("document", stored)
            writer.add_document(entry)
            digest.update(stored)
            count += 1
        if not count:
            raise SetieError("the corpus holds no documents; is it the right file or folder?")
        writer.commit()
    finally:
        writer.wait_merging_threads()
    write_json(folder / MANIFEST, {"version": FORMAT_VERSION, "documents": count, "digest": digest.hexdigest()})
    for file in folder.iterdir():  # tantivy makes some private, whatever the umask
        with suppress(PermissionError):  # some file systems have no modes
            shutil.copymode(folder / MANIFEST, file)
    return count


def _analyzer() -> tantivy.TextAnalyzer:
    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).filter(tantivy.Filter.stemmer("english")).build()


def _stems(terms: Iterable[str]) -> list[str]:
    """The stem of each term. Each call makes its own analyzer, which is cheap, since threads cannot share one."""
    return _analyzer().analyze(" ".join(terms))


@contextmanager
def _reporting(folder: Path, advice: str) -> Iterator[None]:
    """Turn the `ValueError` that tantivy raises for any disk fault into a `SetieError` with `advice`."""
    try:
        yield
    except ValueError as error:
        raise SetieError(f"{folder}: {advice} ({error})") from None
