from dataclasses import replace

import pytest
import torch
from span_cases import CASES, config_of, eager
from tiny import DEVICES, config_for, example_of, reviews, untrained
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from fairseq_setie import Record
from fairseq_setie.compute.replay import Replayed, with_room
from fairseq_setie.models.spans.pruning import Pruner
from fairseq_setie.set_learning.sampling import Sampling

MODELS = [("bart", "pointer"), ("bart", "rebel"), ("flan", "pointer"), ("bert", "pointer"), ("bert", "spans")]
CLOSE = {"atol": 2e-4, "rtol": 2e-3}


def batch_of(config, records):
    examples = [example_of(record, config) for record in records]
    return config.kind.batch(config, [(each, Sampling().orderings(each.units, "")) for each in examples])


@pytest.fixture
def model_and_batches(backbones, bert):
    def build(family, target, sizes):
        records, backbone = reviews("test"), backbones.get(family, bert)
        config = config_for(records, backbone, target)
        return untrained(config, backbone), [batch_of(config, records[size : 2 * size]) for size in sizes]

    return build


def outputs_and_gradients(model, call, batches):
    model.zero_grad()
    outputs = []
    for batch in batches:
        output = tree_leaves(call(batch))
        sum(each.mean() for each in output).backward()
        outputs += [each.detach().clone() for each in output]
    return outputs, {name: each.grad.clone() for name, each in model.named_parameters()}


def assert_padding_changes_nothing(model, batch, monkeypatch):
    sizes = with_room({}, batch.sizes)
    assert batch.padded(sizes).sizes == sizes
    expected = outputs_and_gradients(model, model, [batch])
    monkeypatch.setattr(Pruner, "is_fixed", True)
    found = outputs_and_gradients(model, lambda batch: batch.unpadded(model(batch.padded(sizes))), [batch])
    torch.testing.assert_close(found, expected, **CLOSE)


@pytest.mark.parametrize(("family", "target"), MODELS)
def test_padding_changes_no_output_or_gradient(model_and_batches, family, target, monkeypatch):
    model, (batch,) = model_and_batches(family, target, [5])
    assert_padding_changes_nothing(model, batch, monkeypatch)


@pytest.mark.parametrize("name", CASES)
def test_nor_does_it_for_any_kind_of_candidate(bert, name, monkeypatch):
    config = config_of(name, bert)
    batch = batch_of(config, [Record("0", "Nice."), CASES[name], replace(CASES[name], objects=())])
    assert_padding_changes_nothing(eager(config, bert, bias=-1).double(), batch, monkeypatch)


def test_sizes_grow_only_when_one_is_too_small():
    sizes = {"sources": 13, "subwords": 320, "longest": 96}
    assert with_room(sizes, {"sources": 12, "subwords": 319, "longest": 20}) == sizes
    assert with_room(sizes, {"sources": 8, "subwords": 320, "longest": 20}) == sizes | {"subwords": 496}


@pytest.mark.parametrize("target", ["pointer", "spans"])
def test_an_epoch_needs_few_graphs(bert, target):
    records, sizes, graphs = reviews(), {}, 0
    config = config_for(records, bert, target)
    for start in range(0, len(records), 8):
        sizes, earlier = with_room(sizes, batch_of(config, records[start : start + 8]).sizes), sizes
        graphs += sizes != earlier
    assert 1 <= graphs <= 6


class OnDevice(TorchDispatchMode):
    """Fails on a tensor of the host. The meta device holds no values, so waiting for one fails too."""

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        assert all(each.is_meta for each in tree_leaves((arguments, options)) if torch.is_tensor(each)), function
        return function(*arguments, **options or {})


@pytest.mark.parametrize("name", ["flat", "joint", "events", "attributes"])
def test_an_update_of_spans_needs_nothing_of_the_host(bert, name, monkeypatch):
    config = config_of(name, bert)
    model, batch = untrained(config, bert).to("meta"), batch_of(config, [CASES[name]]).to("meta")
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: torch.enable_grad())  # which knows no meta device
    with OnDevice():
        sum(each.sum() for each in model(batch)).backward()
    assert all(each.grad.is_meta for each in model.parameters())


@pytest.mark.parametrize("target", ["pointer", "spans"])
def test_an_update_is_one_whole_graph_off_the_cpu(model_and_batches, target, monkeypatch):
    model, (batch,) = model_and_batches("bert", target, [3])
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: torch.enable_grad())
    compiled = torch.compile(model.to("meta"), backend="eager", fullgraph=True)
    output = batch.unpadded(compiled(batch.padded(with_room({}, batch.sizes)).to("meta")))
    assert tree_leaves(output)[0].shape == (len(batch.lengths), batch.lengths.max())


@pytest.mark.parametrize("device", DEVICES[1:])
@pytest.mark.parametrize(("family", "target"), MODELS)
def test_a_graph_accumulates_the_gradients_of_the_plain_calls(model_and_batches, family, target, device):
    model, batches = model_and_batches(family, target, [3, 2, 12, 5, 4])
    replayed = Replayed(model.to(device))
    for _ in range(2):
        expected = outputs_and_gradients(model, model, batches)
        torch.testing.assert_close(outputs_and_gradients(model, replayed, batches), expected, **CLOSE)
        torch.optim.SGD(model.parameters(), lr=0.001).step()
    assert replayed.sizes["sources"] == 19


@pytest.mark.parametrize("device", DEVICES[1:])
@pytest.mark.parametrize("name", CASES)
def test_a_graph_serves_any_kind_of_candidate(bert, name, device):
    config = config_of(name, bert)
    model = eager(config, bert, bias=-1).to(device)
    batches = [batch_of(config, records) for records in ([CASES[name]] * 2, [Record("0", "Nice."), CASES[name]])]
    expected = outputs_and_gradients(model, model, batches)
    torch.testing.assert_close(outputs_and_gradients(model, Replayed(model), batches), expected, **CLOSE)


@pytest.mark.parametrize("device", DEVICES[1:])
def test_a_graph_draws_new_dropout_masks_in_bf16(model_and_batches, device):
    model, (batch,) = model_and_batches("bart", "pointer", [4])
    model.encoder.dropout.p = 0.5
    replayed = Replayed(model.to(device).train())
    with torch.autocast(device, torch.bfloat16):
        first, second = (replayed(batch).clone() for _ in range(2))
    assert first.isfinite().all() and not first.equal(second)
