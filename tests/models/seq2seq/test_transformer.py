"""The tree path against a plain one: a padded copy of the source for each ordering, on `transformers`."""

import pytest
import torch
import transformers
from tiny import DEVICES, config_for, example_of, reviews, untrained

from fairseq_setie import set_loss
from fairseq_setie.compute.kernels import Dropout, dots
from fairseq_setie.compute.packing import Packing
from fairseq_setie.decoding.search import START
from fairseq_setie.models.backbones.table import family_of
from fairseq_setie.models.seq2seq.batches import Batch
from fairseq_setie.set_learning.sampling import Sampling

MODELS = [(family, target) for family in ("bart", "t5", "flan", "mt5") for target in ("pointer", "rebel")]


def setup(backbone, target):
    by_size = {len(record.objects): record for record in reviews("test")}
    assert by_size.keys() == {0, 1, 2, 3, 4}
    config = config_for(by_size.values(), backbone, target)
    examples = [example_of(record, config) for record in by_size.values()]
    targets = [
        config.target.sequences(each.units, Sampling(nested=True).orderings(each.units, "")) for each in examples
    ]
    return untrained(config, backbone), [each.source.ids for each in examples], targets


def plain_log_prob(theirs, head, source, target):
    source, target = torch.tensor([source]), torch.tensor(target)
    if head is None:
        return theirs(input_ids=source, labels=target[None]).logits[0].log_softmax(1)[range(len(target)), target].sum()
    embedding = theirs.get_input_embeddings().weight
    states, tokens = theirs.get_encoder()(source).last_hidden_state[0], embedding[source[0]]
    contextual = states / states.norm(dim=1, keepdim=True) * tokens.norm(dim=1, keepdim=True)
    inputs = torch.cat([head.symbols, (tokens + contextual) * 0.7])
    keys = torch.cat([head.symbols, (head.mlp(states) + tokens + contextual) / 2])
    read = torch.cat([embedding[[theirs.config.decoder_start_token_id]], inputs[target[:-1]]])
    decoded = theirs.get_decoder()(inputs_embeds=read[None], encoder_hidden_states=states[None]).last_hidden_state[0]
    scale = theirs.config.d_model**-0.5 if theirs.config.model_type in ("t5", "mt5") else 1
    return (decoded @ keys.T * scale).log_softmax(1)[range(len(target)), target].sum()


def plain_model(backbone, ours, points):
    theirs = transformers.AutoModelForSeq2SeqLM.from_pretrained(backbone).eval()
    if not points:  # give it the markers that the target added
        tables = ours.embedding, ours.embedding if ours.architecture.tied else ours.head.weight
        embedding, output = (torch.nn.Parameter(table.detach().clone()) for table in tables)
        for module in (theirs, theirs.get_encoder(), theirs.get_decoder()):
            module.get_input_embeddings().weight = embedding
        theirs.lm_head.weight = embedding if ours.architecture.tied else output
        theirs.final_logits_bias, theirs.config.vocab_size = torch.zeros(1, len(embedding)), len(embedding)
    return theirs


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("family", "target"), MODELS)
def test_the_tree_equals_the_plain_path_in_loss_and_gradients(backbones, family, target, device):
    ours, sources, targets = setup(backbones[family], target)
    theirs, head = plain_model(backbones[family], ours, target == "pointer"), ours.head if target == "pointer" else None
    expected = torch.stack(
        [
            -sum((plain_log_prob(theirs, head, source, ids) / len(ids)).exp() for ids in orderings).log()
            for source, orderings in zip(sources, targets, strict=True)
        ]
    )
    expected.sum().backward()
    gradients = {
        name: each.grad for name, each in theirs.named_parameters(remove_duplicate=False) if each.grad is not None
    }
    gradients = family_of(ours.architecture).weights(gradients, ours.architecture)
    gradients |= {name: each.grad for name, each in ours.named_parameters() if each.grad is not None}

    ours.zero_grad()
    batch = Batch.of(sources, targets).to(device)
    losses = set_loss(ours.to(device)(batch).sum(1), batch.lengths, batch.sample_ids)
    losses.sum().backward()
    assert len(batch.nodes.ids) < batch.lengths.sum()
    torch.testing.assert_close(losses.cpu(), expected, atol=1e-4, rtol=1e-4)
    actual = {name: each.grad.cpu() for name, each in ours.named_parameters()}
    torch.testing.assert_close(actual, gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("family", "target"), MODELS)
def test_stepping_equals_the_tree(backbones, family, target, device, monkeypatch):
    monkeypatch.setattr("fairseq_setie.models.seq2seq.stepper._FIRST_ROOM", 1)  # so that the caches grow
    monkeypatch.setattr("fairseq_setie.models.seq2seq.stepper._CPU_TOKENS", 60)  # and the encoder runs in parts
    model, sources, targets = setup(backbones[family], target)
    batch = Batch.of(sources, targets)
    expected = model.to(device)(batch).detach().cpu()
    rows, places = range(len(batch.targets)), batch.sample_ids.tolist()
    with torch.inference_mode():
        stepper = model.stepper(sources)
        stepper.step(range(len(sources)), range(len(sources)), [START] * len(sources), None)
        for step in range(1, batch.targets.size(1)):
            rows = [row for row in rows if batch.lengths[row] > step]
            owners, last = batch.sample_ids[rows].tolist(), batch.targets[rows, step - 1].tolist()
            log_probs = stepper.step(owners, [places[row] for row in rows], last, None).log_softmax(1).cpu()
            actual = log_probs[range(len(rows)), batch.targets[rows, step]]
            torch.testing.assert_close(actual, expected[rows, step], atol=1e-4, rtol=1e-4)
            places = {row: place for place, row in enumerate(rows)}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("family", "target"), MODELS)
def test_the_logits_of_some_ids_are_among_those_of_all(backbones, family, target, device):
    model, sources, _ = setup(backbones[family], target)
    rows, allowed_ids = range(len(sources)), torch.tensor([[0, 6, 2, 6, 5]] * len(sources))
    with torch.inference_mode():
        steppers = [model.to(device).stepper(sources) for _ in range(2)]
        every, some = (
            each.step(rows, rows, [START] * len(rows), ids)
            for each, ids in zip(steppers, (None, allowed_ids), strict=True)
        )
    torch.testing.assert_close(some.cpu(), every.cpu().gather(1, allowed_ids), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("family", "target"), MODELS)
def test_bf16_stays_near_fp32(backbones, family, target, device):
    model, sources, targets = setup(backbones[family], target)
    batch = Batch.of(sources, targets)
    expected = model.to(device)(batch)
    with torch.autocast(device, torch.bfloat16):
        actual = model(batch)
    actual.sum().backward()
    assert actual.dtype == torch.float32
    assert 0 < (actual - expected).norm() / expected.norm() < 0.02
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.1)(torch.ones(333, 301))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.1, abs=0.005)
    assert dropped.mean().item() == pytest.approx(1, abs=0.005)


def test_small_trees_share_a_shelf():
    shelves = Packing.shelved([1, 4, 2, 3, 2])
    rows = torch.arange(1, 13)
    assert shelves.pad(rows).tolist() == [[2, 3, 4, 5], [8, 9, 10, 1], [11, 12, 6, 7]]
    assert shelves.pack(shelves.pad(rows)).equal(rows) and shelves.mask.all()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("with_gradients", [False, True])
def test_dots_take_cells_in_any_order_and_more_than_once(device, with_gradients):
    queries, table = torch.tensor([[1.0, 2], [0, -1]]), torch.tensor([[1.0, 1], [3, 5]])
    with torch.set_grad_enabled(with_gradients):
        found = dots(queries.to(device), table.to(device), torch.tensor([[1, 0, 1], [0, 0, 1]], device=device))
    assert found.tolist() == [[13, 3, 13], [-1, -1, -5]]
