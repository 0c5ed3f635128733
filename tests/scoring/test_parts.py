"""Coarse classes, clean and noisy records, and submission files, through `setie score`."""

import json

import pytest

from fairseq_setie.cli import main

GOLD = """
# id a\tdomain=en\tcorrupt=False
ann _ _ B-Artist
acme _ _ B-PublicCORP

# id b\tdomain=en corrupt=True
bbo _ _ B-Athlete
roem _ _ B-HumanSettlement
"""
FILES = {
    "gold": GOLD,
    "clean": GOLD.replace("corrupt=True", ""),
    "noisy": GOLD.replace("False", "True"),
    "pred": "B-Artist\nB-PublicCORP\n\nB-Artist\nO\n",
    "coarse": "B-per\nB-GRP\n\nB-PER\nB-LOC\n",
    "alien": "B-Martian\nO\n\nO\nO\n",
    "groups": '{"Who": ["artist", "athlete"], "Other": ["PublicCorp", "HumanSettlement"]}',
    "pairs": '{"Athlete": "Who", "Artist": "Who", "PublicCorp": "Other", "HumanSettlement": "Other"}',
    "partial": '{"Artist": "Who"}',
    "twice": '{"A": ["Artist"], "B": ["artist"]}',
    "list": "[]",
    "number": '{"Artist": 1}',
}
pytestmark = pytest.mark.usefixtures("files")


@pytest.fixture
def score(capsys):
    def run(arguments, status=0):
        assert main(["score", *arguments.split(), "--format", "conll", "--pred-format", "tags"]) == status
        output = capsys.readouterr()
        return output.err if status else json.loads(output.out) if "--json" in arguments else output.out

    return run


def figures(result):
    return result["records"], result["hits"], result["gold"], result["predicted"], round(result["macro"]["f1"], 2)


def test_each_part_is_scored(score):
    fine = score("gold pred --macro --coarse --json")
    coarse = fine["coarse"]
    assert [figures(fine), figures(fine["clean"]), figures(fine["noisy"])] == [
        (2, 2, 4, 3, 41.67),
        (1, 2, 2, 2, 100),
        (1, 0, 2, 1, 0),
    ]
    assert [figures(coarse), figures(coarse["noisy"])] == [(2, 3, 4, 3, 66.67), (1, 1, 2, 1, 50)]
    assert {label: each["f1"] for label, each in coarse["labels"].items()} == {"GRP": 100, "LOC": 0, "PER": 100}
    assert coarse["noisy"]["macro"]["signature"].endswith("macro|bio:conlleval|coarse:multiconer|subset:noisy")
    assert fine["measures"]["entity"]["coarse"] == coarse


def test_the_headline_stays_the_last_line(score):
    lines = score("gold pred --macro --coarse").split("\n\n")[-1].splitlines()
    assert len({line.split()[-1] for line in lines}) == 12
    assert (
        lines[-1] == "P=66.67 R=50.00 F1=57.14 entity|match:offsets|types:strict|count:sets|average:micro|bio:conlleval"
    )


@pytest.mark.parametrize("gold", ["clean", "noisy"])
def test_subsets_need_both_kinds_of_record(score, gold):
    assert not {"clean", "noisy", "coarse"} & set(score(f"{gold} pred --json"))


def test_parts_have_statistics_and_a_class_is_its_own_label(score):
    noisy = score("gold coarse --coarse --compare pred --samples 20 --json")["coarse"]["noisy"]
    assert (noisy["intervals"]["f1"], round(noisy["comparison"]["other_f1"], 2)) == ([100, 100], 66.67)


def test_both_forms_of_a_mapping_are_the_same(score):
    groups, pairs = (score(f"gold pred --coarse-map {name} --json")["coarse"] for name in ("groups", "pairs"))
    assert groups == pairs
    assert (list(groups["labels"]), groups["hits"]) == (["Other", "Who"], 3)
    assert "multiconer" not in groups["signature"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gold alien --coarse", "alien: there is no coarse class for Martian; give every label one in a --coarse-map"),
        ("gold pred --coarse-map partial", "gold: there is no coarse class for Athlete, HumanSettlement, PublicCORP;"),
        ("gold pred --coarse-map twice", "twice: 'artist' is in both 'A' and 'B'"),
        ("gold pred --coarse-map list", "list: expected an object"),
        ("gold pred --coarse-map number", "number: 'Artist' has the value 1"),
        ("gold pred --coarse --kinds relation", "gold: gold has no relation"),
    ],
)
def test_refusals(score, arguments, message):
    assert message in score(arguments, status=1)


def test_a_report_of_tags_needs_gold(capsys):
    command = ["report", "pred", "--pred-format", "tags", "--out", "r.html"]
    assert main(command) == 1
    assert "--gold" in capsys.readouterr().err
    assert main([*command, "--gold", "gold", "--format", "conll"]) == 0
