import argparse
import inspect
import pydoc
from pathlib import Path

import numpy as np
import pytest

import fairseq_setie
from fairseq_setie import SetieError
from fairseq_setie.cli import options, prepare, train
from fairseq_setie.training.options import TrainOptions


def parsed(command, line):
    command.add_arguments(parser := argparse.ArgumentParser())
    return parser.parse_args(line.split())


@pytest.mark.parametrize(("command", "function"), [(prepare, fairseq_setie.prepare), (train, fairseq_setie.train)])
def test_the_keywords_are_the_commands_options_and_help_states_each(command, function):
    names, shown = vars(parsed(command, "--train a --out b")), pydoc.plain(pydoc.render_doc(function))
    assert set(inspect.signature(function).parameters) == set(names)
    for heading in *names, "Returns", "Raises", "Example":
        assert f" {heading}:" in shown


@pytest.mark.parametrize(
    ("line", "keywords"),
    [
        ("", {}),
        ("--kinds entity,event --nested --no-titles", {"kinds": ("entity", "event"), "nested": True, "titles": False}),
        ("--seed 3 --typos 0 --backbone a/b", {"seed": np.int64(3), "typos": 0, "backbone": Path("a/b")}),
        ("-- --lr 0.001 --fp16", {"fairseq_flags": "--lr 0.001 --fp16"}),
        ("-- --lr 0.001 --start-from m", {"fairseq_flags": ["--lr", 1e-3, "--start-from", Path("m")]}),
    ],
)
def test_keywords_mean_what_the_flags_do(line, keywords):
    command = options.from_flags(TrainOptions, parsed(train, f"--train a --out b {line}"))
    function = TrainOptions("a", out="b", **keywords)
    assert function.flags == command.flags
    assert vars(function) | {"fairseq_flags": None} == vars(command) | {"fairseq_flags": None}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"epochs": 0}, "epochs: expected a whole number from 1 up"),
        ({"epochs": 2.5}, "epochs: expected a whole number"),
        ({"epochs": True}, "epochs: expected a whole number"),
        ({"seed": None}, "seed: expected a whole number"),
        ({"typos": "many"}, "typos: expected a number from 0 to below 1"),
        ({"negatives": float("nan")}, "negatives: expected a number"),
        ({"target": "pointers"}, "target: 'pointers' is not one of .*pointer"),
        ({"format": "json"}, "format: 'json' is not one of jsonl"),
        ({"kinds": ["entities"]}, "kinds: 'entities' is not one of"),
        ({"overwrite": "no"}, "overwrite: expected True or False"),
        ({"out": None}, "out: expected a name or a path"),
        ({"documents": -1}, "documents: expected a whole number"),
        ({"fairseq_flags": ["--lr 5e-4"]}, "give '--lr 5e-4' as separate words"),
        ({"window": 513}, "--window can be at most 512"),
        ({"noise": 0.1}, "--noise belongs to --target sel"),
        ({"fairseq_flags": "--save-dir=x"}, "takes no --save-dir"),
        ({"fairseq_flags": {"lr": 1}}, "fairseq_flags: expected a string"),
        ({"fairseq_flags": "--lr '"}, "fairseq_flags: No closing quotation"),
        ({"train": None}, "train: expected a path or a list of records"),
        ({"train": {"text": "One."}}, "train: expected a path or a list of records"),
        ({"valid": []}, "<valid>: there are no records"),
        ({"valid": ["a.jsonl"]}, "<valid>:1: expected a Record or a dict"),
        ({"test": [{"text": "", "meta": {1}}]}, "<test>:1: .*not JSON serializable"),
    ],
)
def test_a_bad_value_is_refused_by_name(keywords, message, tmp_path):
    with pytest.raises(SetieError, match=message):
        fairseq_setie.train(**{"train": "a", "out": tmp_path / "b"} | keywords)
