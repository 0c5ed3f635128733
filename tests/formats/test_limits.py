"""Records beyond the limits, and disks that are full."""

import errno
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from fairseq_setie import Record, SetieError, formats
from fairseq_setie.formats import json_array
from fairseq_setie.records import MAX_CHARACTERS, MAX_OBJECTS, check_size

FULL = Path("/dev/full")
needs_devices = pytest.mark.skipif(not FULL.exists(), reason="needs /dev/full and /dev/zero")

ENTITY = {"kind": "entity", "label": "X", "arguments": [{"role": "mention"}]}
WITH_TEXT = {
    "text": lambda text: f"{text}\r\n",
    "jsonl": lambda text: json.dumps({"text": text}),
    "casrel": lambda text: json.dumps([{"text": text, "triple_list": []}]),
    "dygie": lambda text: json.dumps({"sentences": [[text]]}),
    "aste": lambda text: f"{text}####[]",
    "asqp": lambda text: f"{text}####[]",
    "acos": lambda text: text,
    "csv": lambda text: f'text\n"{text}"\n',
    "conll": lambda text: f"{text}\tO\n",
    "brat": lambda text: text,
}
WITH_OBJECTS = {
    "jsonl": lambda n: json.dumps({"text": "a", "objects": [ENTITY] * n}),
    "aste": lambda n: f"a####{[([0], [0], 'POS')] * n}",
    "aste-v1": lambda n: f"{'a b ' * n}####{'a=T-POS b=O ' * n}####a=S {'b=O ' * (2 * n - 1)}",
    "asqp": lambda n: f"a####{[['a', 'c', 'positive', 'a']] * n}",
    "acos": lambda n: "a" + "\t0,1 C 2 0,1" * n,
    "conll": lambda n: "a B-X\n" * n,
    "brat": lambda n: "".join(f"T{number}\tX 0 1\ta\n" for number in range(n)),
}


def read(path, format, content):
    path.write_bytes(content.encode())
    return list(formats.read(path, format))


def test_check_size():
    check_size(Record("1", "a" * MAX_CHARACTERS))
    with pytest.raises(SetieError, match="at most 1,000,000 characters; split"):
        check_size(Record("1", "a" * (MAX_CHARACTERS + 1)))


@pytest.mark.parametrize("format", WITH_TEXT)
def test_characters(tmp_path, format):
    [record] = read(tmp_path / "in.txt", format, WITH_TEXT[format]("é" * MAX_CHARACTERS))
    assert len(record.text) == MAX_CHARACTERS
    with pytest.raises(SetieError, match=r"in.txt:[12]: .*at most 1,000,000.*split"):
        read(tmp_path / "in.txt", format, WITH_TEXT[format]("é" * (MAX_CHARACTERS + 1)))


@pytest.mark.parametrize("format", WITH_OBJECTS)
def test_objects(tmp_path, format):
    (tmp_path / "in.txt").write_text("a")
    [record] = read(tmp_path / "in.ann", format, WITH_OBJECTS[format](MAX_OBJECTS))
    assert len(record.objects) == MAX_OBJECTS
    with pytest.raises(SetieError, match=r"in.ann:\d+: .*at most 5,000 objects; split"):
        read(tmp_path / "in.ann", format, WITH_OBJECTS[format](MAX_OBJECTS + 1))


@needs_devices
@pytest.mark.parametrize("format", [format for format in formats.READERS if format != "brat"])
def test_an_endless_line_is_refused(format):
    with pytest.raises(SetieError, match="/dev/zero:1: this record runs on"):
        list(formats.read(Path("/dev/zero"), format))


def test_an_array_may_be_longer_than_a_record_but_its_items_may_not(tmp_path, monkeypatch):
    monkeypatch.setattr(json_array, "LONGEST_RECORD", 40)
    items = [{"text": "a" * (n % 20)} for n in range(100)]
    assert [record.text for record in read(tmp_path / "in", "jsonl", json.dumps(items, indent=1))] == [
        item["text"] for item in items
    ]
    with pytest.raises(SetieError, match="in:302: item 101: this record runs on"):
        read(tmp_path / "in", "jsonl", json.dumps([*items, {"text": "a", "meta": [0] * 100}], indent=1))


@needs_devices
@pytest.mark.parametrize("format", ["jsonl", "csv", "conll"])
def test_a_full_disk_under_stdout(format):
    command = [sys.executable, "-m", "fairseq_setie", "convert", "-", "--format", "text", "--to", format]
    with FULL.open("w") as full:
        result = subprocess.run(command, input="a\n", stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert result.stderr == "<stdout>: No space left on device; free some space, or write elsewhere\n"


@pytest.mark.parametrize("format", formats.WRITERS)
def test_a_full_disk_leaves_no_file(tmp_path, format):
    def records():
        yield Record("1", "a")
        raise OSError(errno.ENOSPC, "No space left on device")

    place = tempfile.gettempdir() if format in formats.TABLES else "out"  # a table waits there for its columns
    with pytest.raises(SetieError, match=f"{place}: No space left on device; free some space"):
        formats.write(records(), tmp_path / "out", format)
    assert not list(tmp_path.iterdir())


@needs_devices
def test_a_full_temporary_folder(monkeypatch):
    full = FULL.open("wb")
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: full)
    with pytest.raises(SetieError, match=r"No space left on device; .* TMPDIR"):
        formats.write([Record("1", "a")], None)
    assert full.closed
