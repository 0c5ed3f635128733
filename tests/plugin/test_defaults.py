from types import SimpleNamespace

import pytest
import torch

from fairseq_setie.models.weights import set_rate
from fairseq_setie.plugin.defaults import check_rates, validation_interval


@pytest.mark.parametrize(
    ("epochs", "interval"), [(0, 1), (4, 1), (9, 1), (10, 2), (13, 1), (20, 4), (30, 6), (100, 20)]
)
def test_a_run_is_validated_at_least_five_times_and_at_its_end(epochs, interval):
    assert validation_interval(epochs) == interval


@pytest.mark.parametrize(
    ("optimizer", "rate", "warns"), [("adam", 20, True), ("adam", 1, False), ("fused_adamw", 20, False)]
)
def test_an_optimizer_that_ignores_the_rates_of_parts_gets_a_warning(optimizer, rate, warns, caplog):
    set_rate((model := torch.nn.Linear(1, 1)).parameters(), rate)
    check_rates(SimpleNamespace(optimizer=SimpleNamespace(_name=optimizer)), model)
    assert ("trains all of the model at --lr" in caplog.text) == warns
