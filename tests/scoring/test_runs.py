"""`setie score` over several files of predictions."""

import json

import pytest

from fairseq_setie.scoring.resampling import Resampler

HIT, NONE = "hot soup####[([1], [0], 'POS')]\n", "hot soup####[]\n"


@pytest.fixture
def score(setie, tmp_path, monkeypatch):
    """The file N finds N of the four gold triplets, and nothing else."""
    monkeypatch.chdir(tmp_path)
    for hits in range(5):
        (tmp_path / str(hits)).write_text(HIT * hits + NONE * (4 - hits))
    (tmp_path / "all").write_text(HIT * 4)
    return lambda *arguments: setie("score", 4, *arguments, "--format", "aste", "--pred-format", "aste")


def test_several_files_give_their_mean_and_sample_deviation(score):
    assert score(1, 2, 3)[1].splitlines() == [
        "P=100.00±0.00 R=50.00±25.00 F1=64.13±22.96 "
        "relation|match:offsets|types:none|count:sets|symmetric:none|average:micro",
        "  F1 of the 3 runs: 40.00, 66.67, 85.71",
    ]


def test_json_has_the_headline_at_its_top_and_the_comparison(score):
    result = json.loads(score(3, "all", "--compare", 0, 1, "--json", "--macro")[1])
    assert (result["recall"], [each["recall"] for each in result["runs"]]) == (87.5, [75, 100])
    assert result["comparison"]["difference"] == pytest.approx((600 / 7 + 100) / 2 - 20)
    assert [each["signature"].rpartition(":")[2] for each in result["others"]] == ["macro"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([1, "--compare", 2, 3], "no deviation"),
        ([1, 2, "--compare", 3], "no deviation"),
        ([1, 2, "--bootstrap"], "one file"),
        ([1, 4], "4 is given twice"),
        ([1, 2, "--compare", 3, "--compare", "./1"], "1 is given twice"),
    ],
)
def test_statistics_that_do_not_apply_are_refused(score, arguments, cause):
    status, _, error = score(*arguments)
    assert status == 1 and cause in error


def test_against_runs_that_do_not_vary_the_interval_is_students():
    """With two degrees of freedom, t is 4.303 at 95%. The standard error here is 1 / √3."""
    test = Resampler(200_000).compare_runs([71, 72, 73], [72 - 4.303 / 3**0.5] * 3)
    assert test.interval == pytest.approx((0, 2 * test.difference), abs=0.06)
    assert test.p_value == pytest.approx(0.05, abs=0.003)


def test_equal_groups_do_not_differ():
    assert Resampler().compare_runs([70, 70], [70, 70]).p_value == 1
