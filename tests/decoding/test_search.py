import math

import pytest
import torch

from fairseq_setie.decoding.search import Request, search

EOS = 0


class Bigrams:
    """A model whose next id depends on the last alone. The last row follows START."""

    TABLE = torch.tensor([[1, 0, 0], [0.5, 0.1, 0.4], [0.9, 0.06, 0.04], [0.05, 0.55, 0.4]]).log()

    def __init__(self):
        self.rows = []

    def stepper(self, sources):
        return self

    def step(self, owners, parents, ids, allowed_ids):
        self.rows.append(len(ids))
        return self.TABLE[list(ids)]


def found(width, margin, limit=9):
    model = Bigrams()
    (hypotheses,) = search(model, [Request([0], None, limit)], EOS, width, margin)
    return [(ids, pytest.approx(math.exp(log_prob))) for ids, log_prob in hypotheses], model.rows


def test_a_beam_finds_what_greedy_misses():
    assert found(1, 99)[0] == [((1, 0), 0.275)]
    assert found(3, 99)[0][:3] == [((2, 0), 0.36), ((1, 0), 0.275), ((1, 2, 0), 0.198)]


def test_hopeless_beams_leave_the_batch():
    assert found(8, margin=1) == ([((2, 0), 0.36), ((1, 0), 0.275), ((1, 2, 0), 0.198)], [1, 2, 1])


def test_the_limit_ends_a_hypothesis():
    assert found(1, 99, limit=1)[0] == [((1,), 0.55)]
