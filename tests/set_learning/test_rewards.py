from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from tiny import annotated, config_for, example_of

from fairseq_setie.decoding.search import Hypothesis
from fairseq_setie.models.seq2seq.kind import Seq2SeqKind
from fairseq_setie.set_learning.losses import seq2set_loss
from fairseq_setie.set_learning.rewards import advantages, f1, rewards_to_come

TEXT = "soup cold tea hot"
A, B, WRONG = (("entity", "e", ("mention", word)) for word in ("soup", "tea", "hot"))
LINK, BACKWARDS = (("relation", "r", ("head", a), ("tail", b)) for a, b in (("soup", "tea"), ("tea", "soup")))
EVENT, BARE = ("event", "v", ("trigger", "cold"), ("theme", "soup")), ("event", "v", ("trigger", "hot"))


@pytest.fixture
def case(bart):
    """The ids that write the `generated` objects in that order, the example of `gold`, and the target."""

    def make(gold, generated, symmetric=()):
        config = config_for([annotated(TEXT, A, *gold, *generated)], bart)
        config = replace(config, schema=replace(config.schema, symmetric=list(symmetric)))
        units = (example_of(annotated(TEXT, item), config).units[0] for item in generated)
        ids = tuple(id for unit in units for piece in (unit.head, *unit.parts) for id in piece)
        return (*ids, config.target.eos), example_of(annotated(TEXT, *gold), config), config.target

    return make


@pytest.mark.parametrize(
    ("gold", "generated", "expected"),
    [
        ([A, B], [A, B], 1),
        ([A, B], [B, A], 1),
        ([A, B], [A], 2 / 3),
        ([A, B], [A, A], 2 / 3),
        ([A, B], [A, WRONG], 1 / 2),
        ([A, B], [], 0),
        ([], [], 1),
        ([], [A], 0),
        ([LINK], [BACKWARDS], 0),
        # Every kind counts, whichever of them this gold has.
        ([A, B], [A, B, LINK], 4 / 5),
        ([A, B, LINK], [LINK], 1 / 2),
        ([EVENT], [EVENT, BARE], 4 / 5),
        ([BARE], [(*BARE, ("theme", "soup"))], 2 / 3),
    ],
)
def test_the_reward_is_the_f1_of_the_whole_set_in_any_order(case, gold, generated, expected):
    assert f1(*case(gold, generated)) == pytest.approx(expected)


def test_a_symmetric_relation_is_right_either_way_round(case):
    assert f1(*case([LINK], [BACKWARDS], symmetric=["r"])) == 1


@pytest.mark.parametrize(
    ("gold", "generated", "shaping", "expected"),
    [  # An entity takes three steps, and the end one. F1 goes from 0 to 2/3, 1/2 and 4/5.
        ([A, B], [A, WRONG, B], False, [4 / 5] * 10),
        ([A, B], [A, WRONG, B], True, [4 / 5] * 3 + [2 / 15] * 3 + [3 / 10] * 3 + [0]),
        ([], [], True, [1]),
        ([], [A], False, [0, 0, 0, 0]),
        ([], [A], True, [0, -1, -1, 0]),
    ],
)
def test_shaping_moves_the_reward_to_the_steps_that_change_f1(case, gold, generated, shaping, expected):
    ids, example, target = case(gold, generated)
    assert rewards_to_come(ids, len(ids), example, target, shaping) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("shaping", "expected"),
    [  # The sample's F1 goes 2/3, 1/2; the greedy sequence's 0, 1/2. With shaping, only the wrong entity is blamed.
        (False, [0] * 7),
        (True, [0] * 3 + [-1 / 6 - 1 / 2] * 3 + [0]),
    ],
)
def test_shaping_changes_the_advantages(case, shaping, expected):
    (sampled, example, target), (greedy, *_) = case([A, B], [A, WRONG]), case([A, B], [WRONG, A])
    assert advantages(sampled, greedy, example, target, shaping) == pytest.approx(expected)
    assert advantages(greedy, greedy, example, target, shaping) == [0] * 7


def test_a_sample_is_judged_against_the_greedy_sequence(case, monkeypatch):
    (both, example, target), (one, *_), (none, *_) = (case([A, B], each) for each in ([B, A], [A], []))

    def hypotheses(model, config, sources, decoding, sample):
        assert (decoding.beam, decoding.constrained) == (1, False)
        return [[Hypothesis(ids, 0.0)] for ids in ((both, none) if sample else (one, one))]

    monkeypatch.setattr("fairseq_setie.models.seq2seq.predict.hypotheses", hypotheses)
    batch, gains = Seq2SeqKind().rollouts(None, SimpleNamespace(target=target), [example, example], shaping=False)
    assert batch.targets.tolist() == [list(both), [*none, *[0] * 6]]
    assert gains == [pytest.approx([1 / 3] * 7), pytest.approx([-2 / 3])]
    gains = torch.tensor([gains[0], gains[1] + [0] * 6])
    log_probs = torch.tensor([[-1.0] * 7, [-1.0] + [0] * 6])
    assert seq2set_loss(log_probs, gains).tolist() == pytest.approx([7 * (1 - 2 / 3), 0 - 2 / 3])
