from types import SimpleNamespace

import pytest
import torch
from omegaconf import OmegaConf

from fairseq_setie.models.weights import set_rate
from fairseq_setie.plugin.defaults import check_rates, set_intervals, validation_interval


@pytest.mark.parametrize(
    ("epochs", "interval"), [(0, 1), (4, 1), (9, 1), (10, 2), (13, 1), (20, 4), (30, 6), (100, 20)]
)
def test_a_run_is_validated_at_least_five_times_and_at_its_end(epochs, interval):
    assert validation_interval(epochs) == interval


@pytest.mark.parametrize(
    ("cpu", "updates_per_epoch", "flags", "validated", "saved"),
    [
        (True, 80, {}, 4, 1),
        (False, 80, {}, 4, 4),
        (False, 1000, {}, 4, 1),
        (False, 80, {"save_interval": 1}, 4, 1),
        (False, 80, {"patience": 3}, 1, 1),
        (False, 80, {"no_epoch_checkpoints": False}, 4, 1),
    ],
)
def test_a_gpu_saves_only_the_brief_epochs_that_it_validates(cpu, updates_per_epoch, flags, validated, saved):
    unset = {"save_interval": -1, "patience": -1, "keep_best_checkpoints": -1, "no_epoch_checkpoints": True}
    cfg = OmegaConf.create({"common": {"cpu": cpu}, "dataset": {"validate_interval": -1}, "checkpoint": unset | flags})
    set_intervals(cfg, 20, updates_per_epoch)
    assert (cfg.dataset.validate_interval, cfg.checkpoint.save_interval) == (validated, saved)


@pytest.mark.parametrize(
    ("optimizer", "rate", "warns"), [("adam", 20, True), ("adam", 1, False), ("fused_adamw", 20, False)]
)
def test_an_optimizer_that_ignores_the_rates_of_parts_gets_a_warning(optimizer, rate, warns, caplog):
    set_rate((model := torch.nn.Linear(1, 1)).parameters(), rate)
    check_rates(SimpleNamespace(optimizer=SimpleNamespace(_name=optimizer)), model)
    assert ("trains all of the model at --lr" in caplog.text) == warns
