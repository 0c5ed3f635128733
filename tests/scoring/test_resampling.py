import pytest

from fairseq_setie.scoring import Counts
from fairseq_setie.scoring.counts import macro, micro
from fairseq_setie.scoring.resampling import Resampler

RIGHT, WRONG = {"A": Counts(1, 1, 1)}, {"A": Counts(0, 1, 1)}


@pytest.mark.parametrize(
    ("records", "average", "expected"),
    [
        ([], micro, (0, 0)),
        ([{}], macro, (0, 0)),
        ([RIGHT] * 5, micro, (100, 100)),
        ([RIGHT, WRONG], micro, (0, 100)),
        ([RIGHT, WRONG] * 50, micro, (40, 60)),  # the quantiles of 100 tosses of a coin
        ([RIGHT | {"B": Counts(0, 3, 3)}] * 5, micro, (25, 25)),
        ([RIGHT | {"B": Counts(0, 3, 3)}] * 5, macro, (50, 50)),
    ],
)
def test_intervals(records, average, expected):
    assert Resampler().intervals(records, average)["f1"] == pytest.approx(expected, abs=1)


@pytest.mark.parametrize(
    ("ours", "theirs", "difference", "p_value"),
    [
        ([], [], 0, 1),
        ([RIGHT, WRONG] * 5, [RIGHT, WRONG] * 5, 0, 1),
        ([RIGHT], [WRONG], 100, 1),
        ([RIGHT] * 4, [WRONG] * 3 + [RIGHT], 75, 2 / 8),  # three swaps must all go one way
        ([WRONG] * 3 + [RIGHT], [RIGHT] * 4, -75, 2 / 8),
        ([RIGHT] * 3 + [WRONG], [WRONG] * 3 + [RIGHT], 50, 10 / 16),
        ([RIGHT] * 40, [{"A": Counts(0, 1, 0), "B": Counts(0, 0, 1)}] * 40, 100, 1 / 1001),
    ],
)
def test_paired_test(ours, theirs, difference, p_value):
    test = Resampler().compare(ours, theirs, micro)
    assert test.difference == difference
    assert test.p_value == pytest.approx(p_value, rel=0.15)
    assert test.interval[0] <= difference <= test.interval[1]


def test_both_systems_are_scored_on_the_same_draws():
    records = [RIGHT, WRONG] * 5
    assert Resampler(50).compare(records, records, micro).interval == (0, 0)


def test_the_seed_fixes_the_result():
    first, again, other = (Resampler(50, seed).intervals([RIGHT, WRONG] * 20, micro) for seed in (0, 0, -1))
    assert first == again != other
