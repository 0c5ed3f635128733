import math
from dataclasses import replace

import pytest
from tiny import annotated

from fairseq_setie.decoding import Decoding
from fairseq_setie.decoding.calibration import Calibration
from fairseq_setie.decoding.choice import choose
from fairseq_setie.decoding.tuning import tune, tuning_sums
from fairseq_setie.schema import Schema
from fairseq_setie.scoring import Counts, Rule

RECORD = annotated("a b", ("entity", "e", ("mention", "a")), ("entity", "e", ("mention", "b")))
A, B = RECORD.objects
SETS = [([A], 0.0), ([A, B], -math.log(4))]  # B's marginal is 0.2 at temperature 1, and 0.39 at 3


def summed(*gold):
    return tuning_sums(replace(RECORD, objects=gold), [SETS], "entity", Rule(), Schema())


@pytest.mark.parametrize("gold", [(A,), (A, B)])
def test_the_tuned_rule_finds_the_gold_and_reports_its_own_counts(gold):
    calibration, counts = tune(summed(*gold))
    assert [replace(item, score=None) for item in choose([SETS], calibration, Decoding(), Schema())] == list(gold)
    assert counts == Counts(len(gold), len(gold), len(gold))


def test_the_default_stays_when_asked_or_when_nothing_is_better():
    for calibration, _ in (tune(summed(A, B), keep_default=True), tune(summed())):
        assert (calibration.temperature, calibration.cutoff) == (Calibration.temperature, Calibration.cutoff)


def test_a_score_is_the_share_of_such_objects_that_were_right():
    calibration, _ = tune(700 * summed(A) + 300 * summed())
    assert [item.score for item in choose([SETS], calibration, Decoding(), Schema())] == [pytest.approx(0.7, abs=0.01)]


def test_a_threshold_applies_to_the_scores_that_users_see():
    calibration = Calibration(temperature=1, cutoff=0.5, slope=0.5, intercept=0.2)

    def scores(**settings):
        return [item.score for item in choose([SETS], calibration, Decoding(**settings), Schema())]

    assert scores() == scores(threshold=0.19) == scores(best_sequence=True) == [0.7]
    assert scores(threshold=0.17) == [0.7, 0.18]  # 0.45 at the cutoff, and B's marginal is 0.4 of that


def doubted(emptiness):
    return [([A, B], math.log(1 - emptiness)), ([], math.log(emptiness))]


def test_the_veto_is_the_strictest_that_costs_next_to_nothing():
    def sums(*doubts):
        return sum(count * tuning_sums(RECORD, [doubted(doubt)], "entity", Rule(), Schema()) for doubt, count in doubts)

    validation = sums((0.001, 500), (0.15, 1), (0.07, 50))
    calibration, counts = tune(validation, vetoing=True)
    assert (calibration.veto, counts) == (0.1, Counts(1100, 1102, 1100))
    assert [len(choose([doubted(doubt)], calibration, Decoding(), Schema())) for doubt in (0.07, 0.15)] == [2, 0]
    assert len(choose([doubted(0.15)], calibration, Decoding(threshold=0.5), Schema())) == 2
    assert tune(validation)[0].veto == tune(sums((0.3, 1)), vetoing=True)[0].veto == 1


TWINS = annotated("a b c", *(("event", "e", ("trigger", "a"), ("theme", word)) for word in "bc"))
TWIN_SETS = [(list(TWINS.objects), math.log(0.6)), ([TWINS.objects[1]], math.log(0.4))]


@pytest.mark.parametrize("best_sequence", [False, True])
def test_events_that_share_a_trigger_each_have_their_own_score(best_sequence):
    chosen = choose([TWIN_SETS], Calibration(temperature=1), Decoding(best_sequence=best_sequence), Schema())
    assert chosen == [replace(item, score=score) for item, score in zip(TWINS.objects, (0.6, 1), strict=True)]


@pytest.mark.parametrize(
    ("gold", "expected"), [(2, [2, 2, 2, 2, 1.6, 2, 1.36, 1.6]), (1, [1, 1, 2, 2, 1.6, 1, 1.36, 1])]
)
def test_a_second_event_on_a_trigger_is_right_only_if_gold_has_two(gold, expected):
    sums = tuning_sums(replace(TWINS, objects=TWINS.objects[:gold]), [TWIN_SETS], "trigger", Rule(), Schema())
    assert sums[0, 0, 0].tolist() == pytest.approx(expected)
