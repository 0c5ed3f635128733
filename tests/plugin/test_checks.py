from types import SimpleNamespace

import pytest
import torch

from fairseq_setie import SetieError
from fairseq_setie.plugin import checks
from fairseq_setie.schema import Schema


def test_a_disk_too_small_for_the_checkpoints_is_refused_at_the_start(tmp_path, monkeypatch):
    cfg, model = SimpleNamespace(save_dir=tmp_path, no_save=False), torch.nn.Linear(9, 10)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=3 * 1200 - 1))
    with pytest.raises(SetieError, match="make room"):
        checks.disk_space(cfg, model)
    (tmp_path / "checkpoint_last.pt").touch()
    checks.disk_space(cfg, model)


def test_a_checkpoint_with_the_wrong_data_is_refused(caplog):
    model = Schema(entities={"PER": ["mention"]})
    with pytest.raises(SetieError, match="has none of them"):
        checks.same_labels(model, Schema(relations={"POS": ["a", "b"]}), "data")
    checks.same_labels(model, Schema(entities={"PER": ["mention"], "LOC": ["mention"]}), "data")
    assert "cannot find these labels of data: LOC" in caplog.text
