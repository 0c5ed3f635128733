import math

import pytest
from tiny import annotated

from fairseq_setie.decoding.marginals import above, marginals

A, B, C = annotated("a b c", *(("entity", "e", ("mention", word)) for word in "abc")).objects


def test_orderings_add_up_and_can_outweigh_the_best_sequence():
    sets = [([C], 0.16), ([A, B], 0.12), ([B, A], 0.08), ([A], 0.04)]
    mass = marginals([(objects, math.log(p)) for objects, p in sets], temperature=1)
    assert [mass[item, None] for item in (A, B, C)] == pytest.approx([0.6, 0.5, 0.4])
    assert above(mass, 0.45) == [A, B]


def test_temperature_flattens():
    mass = marginals([([A], -500 + math.log(9)), ([], -500)], temperature=2)
    assert mass[A, None] == pytest.approx(0.75)


def test_an_event_survives_doubt_about_its_arguments():
    def event(*roles):
        return annotated("a b c", ("event", "e", ("trigger", "a"), *((role, "b") for role in roles))).objects[0]

    mass = marginals([([event("sure", doubtful)], 0) for doubtful in "xyz"], temperature=1)
    assert above(mass, 0.4) == [event("sure")]
    assert mass[event(), None] == pytest.approx(1)
