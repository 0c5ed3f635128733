from collections import Counter
from itertools import pairwise, product

import pytest
import torch
from tiny import DEVICES
from torch.testing import assert_close

from fairseq_setie.decoding import viterbi
from fairseq_setie.formats import bio
from fairseq_setie.models.tagger.crf import CRF


def allowed(before, tag):
    return tag == 0 or tag % 2 == 1 or before in (tag - 1, tag)


def chunks(path):
    return [(a, b, int(k)) for a, b, k in bio.decode(f"{'IB'[t % 2]}-{(t - 1) // 2}" if t else "O" for t in path)]


def case(labels, lengths, scale=1.0, learnt=1.0, seed=0, device="cpu"):
    """A CRF with random scores, emissions, well-formed tags and the mask."""
    torch.manual_seed(seed)
    crf, count = CRF(labels), 1 + 2 * labels
    for parameter in crf.parameters():
        parameter.data.uniform_(-learnt, learnt)
    tags = torch.randint(count, (len(lengths), max(lengths))).tolist()
    for row in tags:
        for word, tag in enumerate(row):
            row[word] = tag if allowed(row[word - 1] if word else 0, tag) else tag - 1
    emissions = torch.empty(len(lengths), max(lengths), count).uniform_(-scale, scale).to(device).requires_grad_()
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return crf.to(device), emissions, torch.tensor(tags, device=device), mask.to(device)


def decoded(function, crf, emissions, mask):
    return function(*(each.detach().cpu().numpy() for each in crf.scores(emissions, mask)), mask.sum(1).tolist())


def brute_force(crf, emissions):
    """Every well-formed path over `emissions` [W, tags], and their log-probabilities."""
    words, count = emissions.shape
    paths = [p for p in product(range(count), repeat=words) if all(allowed(*pair) for pair in pairwise((0, *p)))]
    tags = torch.tensor(paths, device=emissions.device)
    scores = emissions.double().gather(1, tags.T).sum(0) + crf.transitions.double()[tags[:, :-1], tags[:, 1:]].sum(1)
    return paths, (scores + crf.start.double()[tags[:, 0]] + crf.end.double()[tags[:, -1]]).log_softmax(0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("scale", "learnt"), [(1, 1), (4, 2), (100, 1), (100, 30), (1000, 3)])
@pytest.mark.parametrize(("labels", "lengths"), [(2, [5, 1, 3, 2]), (1, [4, 7]), (3, [1, 1]), (0, [2, 3])])
def test_it_equals_brute_force(labels, lengths, scale, learnt, device):
    crf, emissions, tags, mask = case(labels, lengths, scale, learnt, device=device)
    with torch.inference_mode():
        marginals, best = crf.marginals(emissions, mask), decoded(viterbi.best_paths, crf, emissions, mask)
        entities = decoded(viterbi.entities, crf, emissions, mask)
    likelihoods = []
    for row, length in enumerate(lengths):
        paths, log_probs = brute_force(crf, emissions[row, :length])
        likelihoods.append(log_probs[paths.index(tuple(tags[row, :length].tolist()))])
        expected, spans = torch.zeros(emissions.shape[1:]), Counter()
        for path, probability in zip(paths, log_probs.exp().tolist(), strict=True):
            expected[range(length), path] += probability
            spans.update(dict.fromkeys(chunks(path), probability))
        path = paths[log_probs.argmax()]
        assert_close(marginals[row].cpu(), expected, atol=2e-5, rtol=0)
        assert best[row].tolist() == [*path, *[0] * (max(lengths) - length)]
        assert decoded(viterbi.best_paths, crf, emissions[row, None], mask[row, None]).tolist() == [best[row].tolist()]
        assert entities[row] == [(*chunk, pytest.approx(spans[chunk], abs=2e-5)) for chunk in chunks(path)]

    found, expected = crf.log_likelihood(emissions, tags, mask), torch.stack(likelihoods).float()
    assert_close(found, expected, atol=2e-5, rtol=1e-5)
    inputs, factors = [emissions, *crf.parameters()], torch.randn_like(found)
    gradients = [torch.autograd.grad(each, inputs, factors) for each in (found, expected)]
    assert_close(*gradients, atol=5e-5, rtol=0)


@pytest.mark.parametrize(("lengths", "scale"), [([16, 9, 1], 3), ([512, 300], 100)])
def test_it_agrees_with_pytorch_crf(lengths, scale):
    crf, emissions, tags, mask = case(33, lengths, scale)
    peer = pytest.importorskip("torchcrf").CRF(67, batch_first=True).double()
    penalties = torch.tensor([[0 if allowed(a, b) else -1e6 for b in range(67)] for a in range(67)])
    peer.start_transitions.data = crf.start.data.double() + penalties[0]
    peer.end_transitions.data, peer.transitions.data = crf.end.data.double(), crf.transitions.data.double() + penalties

    found, expected = crf.log_likelihood(emissions, tags, mask), peer(emissions.double(), tags, mask, "none")
    assert_close(found, expected.float(), atol=0, rtol=1e-5)
    ours = torch.autograd.grad(found.sum(), [emissions, *crf.parameters()])
    theirs = torch.autograd.grad(expected.sum(), [emissions, *peer.parameters()])
    assert_close(ours, theirs, atol=1e-4, rtol=1e-4, check_dtype=False)
    paths = [
        path[:length]
        for path, length in zip(decoded(viterbi.best_paths, crf, emissions, mask).tolist(), lengths, strict=True)
    ]
    assert paths == peer.decode(emissions.double(), mask)


def test_a_long_entity_is_found_though_its_start_is_most_unlikely():
    emissions, mask = torch.tensor([[[100.0, -100, -100]] + [[-100, -200, 100]] * 511]), torch.ones(1, 512).bool()
    assert decoded(viterbi.entities, CRF(1), emissions, mask) == [[(0, 511, 0, pytest.approx(1))]]


def test_a_worked_example():
    """With no scores, the five paths OO, OB, BO, BB and BI are equally likely."""
    crf, emissions, mask = CRF(1), torch.zeros(1, 2, 3), torch.ones(1, 2).bool()
    assert_close(crf.marginals(emissions, mask), torch.tensor([[[2, 3, 0], [2, 2, 1]]]) / 5)
    assert crf.log_likelihood(emissions, torch.tensor([[1, 2]]), mask).exp().item() == pytest.approx(1 / 5)
    for ill_formed in [0, 2], [2, 2]:
        assert crf.log_likelihood(emissions, torch.tensor([ill_formed]), mask).exp().item() == 0


def test_the_padding_is_ignored():
    crf, emissions, tags, mask = case(2, [4, 2])
    spoilt = emissions.detach().masked_fill(~mask[..., None], torch.nan).requires_grad_()
    found = crf.log_likelihood(spoilt, tags.masked_fill(~mask, -100), mask)
    assert_close(found, crf.log_likelihood(emissions, tags, mask))
    found.sum().backward()
    assert not spoilt.grad[~mask].any() and all(parameter.grad.isfinite().all() for parameter in crf.parameters())
    assert decoded(viterbi.entities, crf, spoilt, mask) == decoded(viterbi.entities, crf, emissions, mask)


@pytest.mark.parametrize("device", DEVICES)
def test_it_stays_fp32(device):
    crf, emissions, tags, mask = case(2, [6, 3], device=device)
    crf, emissions = crf.bfloat16(), emissions.bfloat16()

    def results():
        likelihood = crf.log_likelihood(emissions, tags, mask)
        return likelihood, crf.marginals(emissions, mask), *torch.autograd.grad(likelihood.sum(), crf.transitions)

    with torch.autocast(device, torch.bfloat16):
        found = results()
    assert found[0].dtype == found[1].dtype == torch.float32
    assert_close(found, results(), atol=1e-6, rtol=0)


@pytest.mark.parametrize("device", DEVICES)
def test_it_is_restored_from_its_scores_alone(device):
    crf, emissions, _, mask = case(4, [5, 2], device=device)
    with torch.device("meta"):
        restored = CRF(4)
    restored.load_state_dict({name: value.cpu() for name, value in crf.state_dict().items()}, assign=True)
    assert list(crf.state_dict()) == ["start", "end", "transitions"]
    assert decoded(viterbi.entities, restored.to(device), emissions, mask) == decoded(
        viterbi.entities, crf, emissions, mask
    )
