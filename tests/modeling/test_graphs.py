import pytest
import torch
from tiny import blueprint_for, example_of, needs_gpu, reviews, untrained

from fairseq_setie.modeling.batches import Batch
from fairseq_setie.modeling.graphs import Graphed, Size, padded_to
from fairseq_setie.sampling import Sampling

MODELS = [("bart", "pointer"), ("bart", "rebel"), ("flan", "pointer")]


def model_and_batches(backbone, target, sizes):
    records = reviews("test")
    blueprint = blueprint_for(records, backbone, target)
    examples = [example_of(record, blueprint) for record in records]
    pairs = [
        (each.source.ids, blueprint.target.sequences(each.units, Sampling().orderings(each.units, "")))
        for each in examples
    ]
    return untrained(blueprint, backbone), [Batch.of(*zip(*pairs[n : 2 * n], strict=True)) for n in sizes]


def outputs_and_gradients(model, call, batches):
    model.zero_grad()
    outputs = []
    for batch in batches:
        log_probs = call(batch)
        log_probs.mean().backward()
        outputs.append(log_probs.detach().clone())
    return outputs, {name: each.grad.clone() for name, each in model.named_parameters()}


@pytest.mark.parametrize(("family", "target"), MODELS)
def test_padding_changes_no_output_or_gradient(backbones, family, target):
    model, (batch, larger) = model_and_batches(backbones[family], target, [5, 12])
    size = Size.of(batch).grown_for(Size.of(larger))
    assert Size.of(padded_to(batch, size))[1:] == size[1:] != Size.of(batch)[1:]

    def padded(batch):
        return model(padded_to(batch, size))[: len(batch.targets), : batch.targets.size(1)]

    expected = outputs_and_gradients(model, model, [batch])
    torch.testing.assert_close(outputs_and_gradients(model, padded, [batch]), expected, atol=1e-4, rtol=1e-3)


def test_a_size_grows_only_where_it_must():
    grown = Size(17, 400, 64, 512, 128, 48, 32).grown_for(Size(9, 401, 64, 100, 129, 48, 32))
    assert grown == Size(17, 512, 64, 512, 176, 48, 32)
    assert grown.is_small and not grown._replace(tree_width=2000).is_small


@needs_gpu
@pytest.mark.parametrize(("family", "target"), MODELS)
def test_a_graph_accumulates_the_gradients_of_the_plain_calls(backbones, family, target):
    model, batches = model_and_batches(backbones[family], target, [3, 2, 12, 5, 4])
    graphed = Graphed(model.cuda())
    for _ in range(2):
        expected = outputs_and_gradients(model, model, batches)
        torch.testing.assert_close(outputs_and_gradients(model, graphed, batches), expected, atol=1e-4, rtol=1e-3)
        torch.optim.SGD(model.parameters(), lr=0.01).step()
    assert graphed.size.sources == 13


@needs_gpu
def test_a_graph_draws_new_dropout_masks_in_bf16(bart):
    model, (batch,) = model_and_batches(bart, "pointer", [4])
    model.encoder.dropout.p = 0.5
    graphed = Graphed(model.cuda().train())
    with torch.autocast("cuda", torch.bfloat16):
        first, second = (graphed(batch).clone() for _ in range(2))
    assert first.isfinite().all() and not first.equal(second)
