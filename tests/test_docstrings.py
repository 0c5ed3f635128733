"""The docstrings of the exported names: that they cover every argument, and that their examples run."""

import dataclasses
import doctest
import inspect
import json
import re
from pathlib import Path

import pytest
from tiny import annotated

import fairseq_setie
from fairseq_setie import formats, report, retrieval, scoring, typos
from fairseq_setie.cli import main

MODULES = fairseq_setie, formats, report, retrieval, scoring
EXPORTED = {name: getattr(module, name) for module in MODULES for name in module.__all__} | {"misspelt": typos.misspelt}


def with_members(name, value):
    yield name, value
    if inspect.isclass(value):
        for member, definition in vars(value).items():
            if not member.startswith("_") and (
                inspect.isfunction(definition) or isinstance(definition, classmethod | property)
            ):
                yield f"{name}.{member}", getattr(value, member)


DOCUMENTED = dict(pair for name, value in EXPORTED.items() if callable(value) for pair in with_members(name, value))
DOWNLOADING = "train", "prepare"
"""These use a pretrained backbone by default, so their examples are not run here."""
EXAMPLES = [name for name, value in DOCUMENTED.items() if ">>>" in (value.__doc__ or "") and name not in DOWNLOADING]


def parameters(value):
    if isinstance(value, property) or value is fairseq_setie.SetieError:
        return []
    return [name for name in inspect.signature(value).parameters if name != "self"]


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_docstring_names_each_parameter(name):
    value = DOCUMENTED[name]
    text = value.__doc__
    assert text and not (dataclasses.is_dataclass(value) and text.startswith(f"{name}(")), "there is no docstring"
    prose = text.partition(">>>")[0]
    # As an entry of a list, or in backticks: a name such as `text` is also an ordinary word.
    assert [
        each for each in parameters(value) if not re.search(rf"^ +[\w, *]*\b{each}\b[\w, ]*:|`{each}`", prose, re.M)
    ] == []


def test_the_main_names_have_an_example():
    assert {"set_loss", "nearest_orderings", "Record", "Extractor", "evaluate", "Retriever"} <= set(EXAMPLES)


def make_model(request):
    record = annotated("The soup was cold.", ("relation", "NEG", ("aspect", "soup"), ("opinion", "cold")))
    formats.write([record] * 8, Path("gold"))
    options = ["--negatives", "0", "--epochs", "15", "--out", "MODEL", "--", "--lr", "0.01"]
    assert (
        main(["train", "--train", "gold", "--valid", "gold", "--backbone", request.getfixturevalue("bart"), *options])
        == 0
    )


def make_index(request):
    pytest.importorskip("tantivy")
    documents = {"Azores": "A group of islands in the Atlantic.", "Oslo": "The capital of Norway."}
    lines = (json.dumps({"_id": title, "title": title, "text": text}) + "\n" for title, text in documents.items())
    Path("corpus.jsonl").write_text("".join(lines))
    assert main(["index", "corpus.jsonl", "--out", "INDEX"]) == 0


NEEDS = {"Extractor": make_model, "Retriever": make_index}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs(name, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if name in NEEDS:
        NEEDS[name](request)
    value, output = DOCUMENTED[name], []
    example = doctest.DocTestParser().get_doctest(value.__doc__, {}, name, None, 0)
    assert not doctest.DocTestRunner(verbose=False).run(example, out=output.append).failed, "".join(output)
