"""`scripts/get_data.sh`, against a server on the loopback interface."""

import gzip
import hashlib
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from shared_data import DATA, needs_data

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
FILES = {"dev.txt": b"dev\r\n", "folds/train.txt": b"train\n"}
ARCHIVED = {"doc1.ann": b"", "doc1.txt": b"text\r\n"}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def sha256_of_all(files):
    return sha256("".join(f"{sha256(files[name])}  {name}\n" for name in sorted(files)).encode())


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def archive(tmp_path, files):
    folder = tmp_path / "repo-abc" / "corpus"
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in (files | {"unwanted.md": b""}).items():
        (folder / name).write_bytes(content)
    return Path(shutil.make_archive(str(tmp_path / "abc"), "gztar", tmp_path, "repo-abc")).read_bytes()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(200 if self.path in self.server.files else 404)
        self.end_headers()
        self.wfile.write(self.server.files.get(self.path, b"not found"))


@pytest.fixture
def origin(tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {f"/raw/{name}": content for name, content in FILES.items()}
        server.files["/abc.tar.gz"] = archive(tmp_path, ARCHIVED)
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def get_data(tmp_path, origin):
    rows = ["toy\tnote\tLicence: MIT"]
    rows += [f"toy\tfile\t{name}\t{sha256(content)}\traw/{name}" for name, content in FILES.items()]
    rows += [f"packed\tarchive\tdoc*\t{sha256_of_all(ARCHIVED)}\tabc.tar.gz\tcorpus"]
    (tmp_path / "table.tsv").write_text("\n".join(rows) + "\n")
    env = os.environ | {
        "SETIE_DATA_URL": f"http://127.0.0.1:{origin.server_port}",
        "SETIE_DATA_TABLE": "table.tsv",
        "no_proxy": "127.0.0.1",
    }
    return lambda *arguments: subprocess.run(
        [SCRIPTS / "get_data.sh", *arguments], cwd=tmp_path, env=env, capture_output=True, text=True
    )


@pytest.mark.parametrize(("name", "files"), [("toy", FILES), ("packed", ARCHIVED)])
def test_downloads_once(get_data, origin, tmp_path, name, files):
    assert get_data(name).returncode == 0
    assert contents(tmp_path / "data" / name) == files
    origin.requests.clear()
    assert get_data(name).returncode == 0
    assert origin.requests == []


def test_replaces_only_a_damaged_file(get_data, origin, tmp_path):
    assert "Licence: MIT" in get_data("toy", "my data").stderr
    (tmp_path / "my data" / "dev.txt").write_text("damaged")
    origin.requests.clear()
    assert get_data("toy", "my data").returncode == 0
    assert origin.requests == ["/raw/dev.txt"]
    assert contents(tmp_path / "my data") == FILES


def test_a_wrong_checksum_leaves_nothing(get_data, origin, tmp_path):
    origin.files = dict.fromkeys(origin.files, archive(tmp_path, ARCHIVED | {"doc1.txt": b"text\n"}))
    for name in ("toy", "packed"):
        result = get_data(name)
        assert result.returncode == 1
        assert "Wrong checksum" in result.stderr
        assert list((tmp_path / "data" / name).iterdir()) == []


def test_a_missing_file_does_not_stop_the_others(get_data, origin, tmp_path):
    del origin.files["/raw/dev.txt"]
    result = get_data("toy")
    assert result.returncode == 1
    assert "Could not get: dev.txt" in result.stderr
    assert list(contents(tmp_path / "data" / "toy")) == ["folds/train.txt"]


@pytest.mark.parametrize("arguments", [(), ("nyt",)])
def test_lists_the_names(get_data, tmp_path, arguments):
    result = get_data(*arguments)
    assert result.returncode == 2
    assert "Names: toy packed" in result.stderr
    assert not (tmp_path / "data").exists()


@needs_data
def test_the_table_matches_the_benchmarks():
    rows = [line.split("\t") for line in (SCRIPTS / "datasets.tsv").read_text().splitlines() if "\t" in line]
    listed = set()
    for name, kind, path, checksum, *_ in (row for row in rows if row[1] != "note"):
        plain, packed = ([*(DATA / name).glob(each)] for each in (path, f"{path}.gz"))
        files = {file.name: file.read_bytes() for file in plain}
        files |= {file.stem: gzip.decompress(file.read_bytes()) for file in packed}
        assert (sha256_of_all(files) if kind == "archive" else sha256(*files.values())) == checksum, path
        listed.update(plain, packed)
    folders = {DATA / row[0] for row in rows}
    assert listed == {file for folder in folders for file in folder.rglob("*") if file.is_file()}
