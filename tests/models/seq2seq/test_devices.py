"""What can be told of a GPU without one. The meta device holds no values, so reading one on the host fails too."""

import pytest
import torch
from tiny import config_for, reviews, untrained
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from fairseq_setie import set_loss
from fairseq_setie.decoding.search import START
from fairseq_setie.models.seq2seq.batches import Batch


class OneDevice(TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        tensors = [each for each in tree_leaves((arguments, options)) if torch.is_tensor(each) and each.dim()]
        assert len({each.device for each in tensors}) <= 1, function
        return function(*arguments, **options or {})


class Blocking(TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        assert not (options or {}).get("non_blocking"), function
        return function(*arguments, **options or {})


def test_a_copy_to_another_device_than_cuda_is_waited_for():
    """MPS may read the host's tensor after it was freed."""
    with Blocking():
        assert Batch.of([[5, 6, 7]], [[(5, 6, 0)]]).to("meta").nodes.packing.mask.is_meta


@pytest.mark.parametrize(("family", "target"), [("bart", "pointer"), ("t5", "rebel")])
def test_the_loss_and_a_step_neither_mix_devices_nor_wait(backbones, family, target, monkeypatch):
    model = untrained(config_for(reviews(), backbones[family], target), backbones[family]).to("meta")
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: torch.enable_grad())  # which knows no meta device
    sources = [[5, 6, 7], [8, 9]]
    batch = Batch.of(sources, [[(5, 6, 0), (6, 5, 0)], [(0,)]]).to("meta")
    with OneDevice():
        assert set_loss(model(batch).sum(1), batch.lengths, batch.sample_ids, 2).shape == (2,)
        stepper = model.stepper(sources)
        stepper.step([0, 1], [0, 1], [START, START], None)
        assert stepper.step([0, 0, 1], [0, 0, 1], [5, 6, 5], torch.arange(4).expand(3, -1)).shape == (3, 4)
