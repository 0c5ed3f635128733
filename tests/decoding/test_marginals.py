import math

import pytest
from shared_data import DATA, needs_data
from tiny import annotated

from fairseq_setie import formats
from fairseq_setie.decoding.marginals import Claim, above, marginals
from fairseq_setie.targets import in_reference_order

A, B, C = annotated("a b c", *(("entity", "e", ("mention", word)) for word in "abc")).objects


def test_orderings_add_up_and_can_outweigh_the_best_sequence():
    sets = [([C], 0.16), ([A, B], 0.12), ([B, A], 0.08), ([A], 0.04)]
    mass = marginals([(objects, math.log(p)) for objects, p in sets], temperature=1)
    assert [mass[Claim(item)] for item in (A, B, C)] == pytest.approx([0.6, 0.5, 0.4])
    assert list(above(mass, 0.45)) == [A, B]


def test_temperature_flattens():
    mass = marginals([([A], -500 + math.log(9)), ([], -500)], temperature=2)
    assert mass[Claim(A)] == pytest.approx(0.75)


def event(*roles):
    return annotated("a b c", ("event", "e", ("trigger", "a"), *((role, "b") for role in roles))).objects[0]


def test_an_event_survives_doubt_about_its_arguments():
    mass = marginals([([event("sure", doubtful)], 0) for doubtful in "xyz"], temperature=1)
    assert above(mass, 0.4) == pytest.approx({event("sure"): 1})


def test_events_that_share_a_trigger_stay_apart_and_their_arguments_count_one_by_one():
    sets = [
        ([event("p", "q"), event("x", "y")], 0.4),
        ([event("x"), event("p", "q", "r")], 0.3),
        ([event("x", "y")], 0.3),
    ]
    mass = marginals([(objects, math.log(p)) for objects, p in sets], temperature=1)
    assert above(mass, 0.5) == pytest.approx({event("p", "q"): 0.7, event("x", "y"): 1})
    assert above(mass, 0.8) == pytest.approx({event("x"): 1})


def test_an_unlikely_second_event_takes_nothing_from_the_first():
    sets = [([event("p")], 0.5), ([event("x")], 0.4), ([event("x"), event("p")], 0.1)]
    mass = marginals([(objects, math.log(p)) for objects, p in sets], temperature=1)
    assert above(mass, 0.45) == pytest.approx({event("p"): 1})


def test_events_that_differ_only_in_doubtful_arguments_become_one():
    sets = [([event("p"), event("q")], 0), ([event("x"), event("y")], 0), ([event("z")], 0)]
    assert above(marginals(sets, temperature=1), 0.5) == pytest.approx({event(): 1})


@needs_data
def test_a_sure_hypothesis_of_phee_comes_back_whole():
    for record in formats.read(DATA / "phee" / "eeqa" / "train.json", "dygie"):
        gold = in_reference_order(record.objects)
        assert list(above(marginals([(gold, 0)], temperature=3), 0.4)) == gold
