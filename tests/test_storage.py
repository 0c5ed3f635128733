import json

import pytest
import torch
from tiny import blueprint_for, reviews, untrained

from fairseq_setie import Extractor, SetieError, storage


class Payload:
    def __reduce__(self):
        return print, ("ran",)


def test_a_checkpoint_that_would_run_code_is_refused(tmp_path, capsys):
    torch.save({"task_state": Payload()}, tmp_path / "checkpoint.pt")
    with pytest.raises(SetieError, match="would run code"):
        Extractor.load(tmp_path / "checkpoint.pt")
    assert "ran" not in capsys.readouterr().out


@pytest.mark.parametrize(("content", "message"), [(b"", "not a whole checkpoint"), (None, "neither a checkpoint")])
def test_what_is_no_model_is_refused(tmp_path, content, message):
    if content is not None:
        (tmp_path / "model").write_bytes(content)
    with pytest.raises(SetieError, match=message):
        Extractor.load(tmp_path / "model")


def test_a_later_format_version_is_refused(bart, tmp_path):
    blueprint = blueprint_for(reviews(), bart)
    storage.Stored(blueprint, untrained(blueprint, bart).state_dict(), None).save(tmp_path / "model")
    assert Extractor.load(tmp_path / "model").blueprint.to_dict() == blueprint.to_dict()
    config = tmp_path / "model" / "setie-model.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"version": 99}))
    with pytest.raises(SetieError, match="format version 99"):
        Extractor.load(tmp_path / "model")
