import pytest

from fairseq_setie.plugin.defaults import validation_interval


@pytest.mark.parametrize(
    ("epochs", "interval"), [(0, 1), (4, 1), (9, 1), (10, 2), (13, 1), (20, 4), (30, 6), (100, 20)]
)
def test_a_run_is_validated_at_least_five_times_and_at_its_end(epochs, interval):
    assert validation_interval(epochs) == interval
