import math

import pytest
from tiny import annotated

from fairseq_setie.decoding.marginals import above, marginals, scored

A, B, C = annotated("a b c", *(("entity", "e", ("mention", word)) for word in "abc")).objects


def test_orderings_add_up_and_can_outweigh_the_best_sequence():
    mass = marginals([[C], [A, B], [B, A], [A]], [math.log(p) for p in (0.16, 0.12, 0.08, 0.04)], temperature=1)
    assert [scored(item, mass).score for item in (A, B, C)] == [0.6, 0.5, 0.4]
    assert above(mass, 0.45) == [A, B]


def test_temperature_flattens():
    mass = marginals([[A], []], [-500 + math.log(9), -500], temperature=2)
    assert scored(A, mass).score == pytest.approx(0.75)


def test_an_event_survives_doubt_about_its_arguments():
    def event(*roles):
        return annotated("a b c", ("event", "e", ("trigger", "a"), *((role, "b") for role in roles))).objects[0]

    mass = marginals([[event("sure", doubtful)] for doubtful in "xyz"], [0, 0, 0], temperature=1)
    assert above(mass, 0.4) == [event("sure")]
    assert scored(event("sure"), mass).score == 1
