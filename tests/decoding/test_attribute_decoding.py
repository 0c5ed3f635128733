import math
from dataclasses import replace

import pytest
from tiny import annotated

from fairseq_setie.decoding import Decoding
from fairseq_setie.decoding.attributes import with_attributes
from fairseq_setie.decoding.marginals import above, marginals

ENTITY, EVENT = annotated("a b c", ("entity", "x", ("m", "a")), ("event", "e", ("trigger", "b"), ("who", "c"))).objects


def decoded(sets, cutoff, **shares):
    """The marginal of each object that is kept, where every object's attributes have the probabilities `shares`."""
    named = {name: [(value, math.log(share)) for value, share in each.items()] for name, each in shares.items()}
    found = with_attributes([(objects, math.log(share)) for objects, share in sets], lambda _: named, Decoding())
    assert [log_prob for _, log_prob in found] == sorted((log_prob for _, log_prob in found), reverse=True)
    return above(marginals(found, temperature=1), cutoff)


def test_a_marginal_is_that_of_the_object_times_those_of_its_attributes():
    found = decoded([([ENTITY], 0.8), ([], 0.2)], 0.2, k={"1": 0.5, "2": 0.4, "3": 0.1}, n={None: 0.9, "true": 0.1})
    assert found == pytest.approx({replace(ENTITY, attributes={"k": k}): x for k, x in [("1", 0.36), ("2", 0.288)]})


@pytest.mark.parametrize(("absent", "expected"), [(0.3, {"k": "1"}), (0.38, {})])
def test_an_event_of_doubtful_attributes_stays_whole_and_takes_the_likeliest(absent, expected):
    found = decoded([([EVENT], 1)], 0.4, k={None: absent, "1": 0.36, "2": 0.64 - absent})
    assert found == pytest.approx({replace(EVENT, attributes=expected): 1})
