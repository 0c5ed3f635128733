import doctest
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from tiny import ROOT, run

import fairseq_setie
from fairseq_setie import Argument, Object, SetieError, formats
from fairseq_setie.io.outputs import locked


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("function", [fairseq_setie.prepare, fairseq_setie.train])
def test_the_example_in_the_help_runs(function, records, no_child, bart, bert):
    shutil.copytree(bart, "facebook/bart-base")
    shutil.copytree(bert, "FacebookAI/roberta-base")
    formats.write(records * 16, Path("train.jsonl"))
    example = doctest.DocTestParser().get_doctest(function.__doc__, {}, function.__name__, None, 0)
    assert example.examples and doctest.DocTestRunner().run(example).failed == 0


def test_paths_records_and_dicts_give_the_commands_files(records, no_child, setie, bart):
    Path("train.txt").write_text("".join(f"The soup {n} was cold .####[([1], [4], 'NEG')]\n" for n in range(10)))
    assert setie("prepare", "--train", "train.txt", "--format", "aste", "--backbone", bart, "--out", "data")[0] == 0
    read = list(formats.read(Path("train.txt"), "aste"))
    for split in "train.txt", read, (record.to_dict() for record in read):
        out = fairseq_setie.prepare(split, format="aste", backbone=bart, out="again", overwrite=True)
        assert contents(out) == contents("data")


def test_records_are_checked_as_a_file_is(records, no_child):
    def entity(*span):
        return replace(records[0], objects=(Object("entity", "dish", (Argument("mention", (span,), "soup"),)),))

    for record, message in [
        (entity(0, 99), "outside the 18 characters"),
        (entity(0, 3), "cover 'The', not 'soup'"),
        ({"text": "half \ud800"}, "half of a character"),
        ({"text": "a" * 1_000_001}, "at most 1,000,000 characters"),
        ({"txt": "Fine."}, "the field 'text' is missing"),
    ]:
        with pytest.raises(SetieError, match=f"<valid>:2: .*{message}"):
            fairseq_setie.prepare(records, [records[0], record], out="data")
    assert not Path("data").exists()


def test_the_unread_fields_of_dicts_are_named(records, bart, capsys):
    dicts = [record.to_dict() | {"entities": [[4, 8, "dish"]]} for record in records]
    fairseq_setie.prepare(dicts, backbone=bart, out="data")
    assert f"<train>: fields that are not read: 'entities' ({len(dicts)})" in capsys.readouterr().err


@pytest.mark.parametrize(("keyword", "hint"), [("epoch", "is 'epochs' meant"), ("lr", "fairseq_flags='--lr ")])
def test_an_unknown_keyword_gets_a_hint(records, keyword, hint):
    with pytest.raises(TypeError, match=rf"^train\(\) has no keyword '{keyword}'.*{hint}"):
        fairseq_setie.train(records, out="model", **{keyword: 1})


@pytest.mark.parametrize(
    ("function", "marker"), [(fairseq_setie.prepare, "setie-data.json"), (fairseq_setie.train, "setie-model.json")]
)
def test_the_overwrite_rule_and_the_lock_hold(function, marker, records):
    Path("out").mkdir()
    (kept := Path("out", marker)).write_text("earlier")
    with pytest.raises(SetieError, match="out exists"):
        function(records, out="out")
    with pytest.raises(SetieError, match="is an input"):
        function(records, schema=kept, out="out", overwrite=True)
    with locked(Path("out")), pytest.raises(SetieError, match="another run is writing"):
        function(records, out="out", overwrite=True)
    assert contents("out") == {marker: b"earlier"}


def test_a_flag_that_fairseq_refuses_is_an_error_without_its_usage(records, capsys):
    with pytest.raises(SetieError, match=r"^fairseq-train: unrecognized arguments: --learning-rate 1$"):
        fairseq_setie.train(records, backbone="none", target="sel", fairseq_flags="--learning-rate 1", out="model")
    assert "usage:" not in capsys.readouterr().err


def test_a_model_that_was_trained_with_an_index_retrieves_from_it(records, no_child, setie, bart):
    Path("corpus.jsonl").write_text('{"_id": "1", "title": "Soup", "text": "Soup is a liquid dish."}')
    assert setie("index", "corpus.jsonl", "--out", "index")[0] == 0
    options = {"index": "index", "reranker": "none", "epochs": 1, "fairseq_flags": "--valid-beam 1"}
    extractor = fairseq_setie.train(records, backbone=bart, out="model", **options)
    assert "liquid" in extractor.extract("The soup was cold.")[0].context[0]["text"]


UNGUARDED = """
import fairseq_setie

print("began")
flags = "--user-dir two --cpu --distributed-world-size 2 --distributed-backend gloo --ddp-backend legacy_ddp"
flags += " --distributed-init-method file://{folder}/meeting --batch-size 2 --lr 3e-3"
extractor = fairseq_setie.train("train.jsonl", "valid.jsonl", backbone={bart!r}, epochs=2, fairseq_flags=flags, out="m")
print(*extractor.extract("The soup was cold.")[0].objects)
"""


def test_a_script_without_a_guard_trains_in_several_processes(records, bart, tmp_path):
    Path("two").mkdir()
    Path("two/__init__.py").write_text("import spawning\nspawning.spawn_two()")
    start = f"import os, sys\nos.chdir({str(tmp_path)!r})\nsys.path[:0] = {[str(ROOT), str(ROOT / 'tests')]}\n"
    Path("script.py").write_text(start + UNGUARDED.format(folder=tmp_path, bart=bart))
    result = run(sys.executable, tmp_path / "script.py")
    assert result.stdout.splitlines() == ["began", 'NEG(aspect="soup"[4:8], opinion="cold"[13:17])']
    assert len(re.findall("epoch 2: valid P=", result.stderr)) == 1


def test_the_functions_are_imported_without_torch():
    code = "import sys; from fairseq_setie import prepare, train; print('torch' in sys.modules)"
    assert run(sys.executable, "-c", code).stdout == "False\n"
