import json

import pytest

from fairseq_setie.records import Argument, Object, Record
from fairseq_setie.scoring import Rule, evaluate

TEXT = "abcdef"


def record(*scored, kind="entity"):
    """An object on each letter, given with its score."""
    objects = []
    for letter, score in scored:
        argument = Argument.at(TEXT, "any", [(TEXT.index(letter), TEXT.index(letter) + 1)])
        objects.append(Object(kind, "X", (argument,) * (1 if kind == "entity" else 2), score))
    return Record("1", TEXT, tuple(objects))


GOLD = [(letter, None) for letter in "abcd"]
# The top bin has scores that sum to 2.85 and two hits, and the bin of 0.4 one hit: (0.85 + 0.6) / 4.
WORKED = [("a", 0.9), ("b", 1.0), ("e", 0.95), ("c", 0.4)]


@pytest.mark.parametrize(
    ("predicted", "error"),
    [
        (WORKED, 36.25),
        ([("a", 0.5), ("e", 0.5)], 0),
        ([("a", 0.3), ("e", 0.29)], 49.5),
        ([("e", 1)], 100),
        ([("e", 0)], 0),
        ([("a", 0.2), ("a", 0.9)], 10),
        ([("a", 0.9), ("e", None)], 10),
        ([("a", None)], None),
        ([("a", 0.9), ("b", -3.2)], None),
        ([("a", float("nan"))], None),
        ([], None),
    ],
)
def test_calibration_error(predicted, error):
    (result,) = evaluate([record(*GOLD)], [record(*predicted)], Rule())
    assert result.calibration_error == pytest.approx(error)


@pytest.mark.parametrize(("kind", "measure"), [("entity", "entity"), ("relation", "relation"), ("event", "trigger")])
def test_the_command_reports_it_above_the_headline(setie, tmp_path, kind, measure):
    files = tmp_path / "gold", tmp_path / "pred"
    for path, scored in zip(files, (GOLD, WORKED), strict=True):
        path.write_text(record(*scored, kind=kind).to_json())
    lines = setie("score", *files)[1].splitlines()
    assert lines.count("  calibration error 36.25") == 1
    assert lines[-1].startswith("P=75.00 R=75.00 F1=75.00 ")
    scores = json.loads(setie("score", *files, "--json")[1])
    assert scores["measures"][measure]["calibration_error"] == pytest.approx(36.25)
    assert ("calibration_error" in scores) == (scores["measure"] == measure)
