import traceback
from contextlib import nullcontext

import pytest
from torch.multiprocessing.spawn import ProcessRaisedException

from fairseq_setie import SetieError
from fairseq_setie.plugin import launch


@pytest.mark.parametrize(
    ("error", "raised", "message"),
    [(SetieError("two\nlines"), SetieError, "^two\nlines$"), (KeyError(), ProcessRaisedException, "KeyError")],
)
def test_a_refusal_in_a_spawned_process_keeps_its_message(error, raised, message, monkeypatch, tmp_path):
    def spawn(*_, **__):
        raise ProcessRaisedException("Process 0 terminated:\n" + "".join(traceback.format_exception(error)), 0, 1)

    monkeypatch.setattr(launch.distributed, "call_main", spawn)
    with pytest.raises(raised, match=message):
        launch.fairseq_train(tmp_path, ["--task", "set_extraction", "--arch", "setie"], nullcontext)
