import math

import pytest

from fairseq_setie import Argument, Object
from fairseq_setie.decoding import Decoding
from fairseq_setie.decoding.calibration import Calibration
from fairseq_setie.decoding.nbest import n_best
from fairseq_setie.schema import Schema


def window(**probabilities):
    """Each letter is an entity, and _ the empty set."""

    def objects(letters):
        return [Object("entity", each, (Argument("mention", ((ord(each), ord(each) + 1),)),)) for each in letters]

    return [(objects(letters.strip("_")), math.log(each)) for letters, each in probabilities.items()]


def listed(windows, n):
    return n_best(windows, Calibration(temperature=1.0, cutoff=0.5), Decoding(), Schema(), n)


def spelt(sets):
    return ["".join(item.label for item in objects) for objects in sets]


def test_the_prediction_comes_first_and_the_orderings_of_a_set_add_up():
    sets = listed([window(ac=0.3, ab=0.2, ba=0.2, _=0.16, a=0.14)], 9)
    assert spelt(sets) == ["a", "ab", "ac", ""]
    assert [item.score for item in sets[1]] == pytest.approx([0.84, 0.4])


def test_the_sets_of_several_windows_multiply():
    assert spelt(listed([window(a=0.6, b=0.4), window(x=0.9, y=0.1)], 3)) == ["ax", "bx", "ay"]


def test_a_blank_record_has_only_the_empty_set():
    assert listed([], 3) == [[]]
