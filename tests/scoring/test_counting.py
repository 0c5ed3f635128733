"""Each case is gold, predictions, the rule, and (hits, gold, predicted) worked by hand."""

import random
from itertools import permutations

import pytest

from fairseq_setie.records import Argument, Object, Record
from fairseq_setie.scoring import Counts, Rule, count, count_by_label, headline, signature, summary
from fairseq_setie.scoring.counts import macro, micro

TEXT = "Ana met Bo in Oslo and Ana said she likes Bo"
ANA, MET, BO, _, OSLO, _, ANA_AGAIN, SAID, SHE, _, BO_AGAIN = SPANS = [
    (0, 3), (4, 7), (8, 10), (11, 13), (14, 18), (19, 22), (23, 26), (27, 31), (32, 35), (36, 41), (42, 44),
]  # fmt: skip
IMPLICIT = Argument("any")
OFFSETS, STRINGS, MULTISET = Rule(), Rule(match="strings"), Rule(multiset=True)
BOUNDARIES, SYMMETRIC = Rule(types="boundaries"), Rule(symmetric=frozenset({"knows"}))


def at(*spans, type=None, also=(), role="any"):
    return Argument.at(TEXT, role, spans, type, also)


def said(text):
    return Argument("any", text=text)


def make(kind, label, arguments):
    return Object(kind, label, tuple(at(item) if isinstance(item, tuple) else item for item in arguments))


def entity(argument, label="PER"):
    return make("entity", label, [argument])


def knows(head, tail, label="knows"):
    return make("relation", label, [head, tail])


def event(trigger, label="Meet", **roles):
    return make("event", label, [trigger, *(at(span, role=role) for role, span in roles.items())])


PAIR = knows(ANA, BO)
TYPED = knows(at(ANA, type="PER"), at(BO, type="PER"))
MISTYPED = knows(at(ANA, type="PER"), at(BO, type="LOC"))
LINKED = knows(at(ANA, also=[ANA_AGAIN, SHE]), at(BO, also=[BO_AGAIN]))
MEETING = event(MET, who=ANA, where=OSLO)

CASES = {
    "relation": {
        "both empty": ([], [], OFFSETS, (0, 0, 0)),
        "no predictions": ([PAIR], [], OFFSETS, (0, 1, 0)),
        "no gold": ([], [PAIR], OFFSETS, (0, 0, 1)),
        "one of two": ([PAIR, knows(BO, OSLO)], [PAIR, knows(ANA, OSLO)], OFFSETS, (1, 2, 2)),
        "other kinds": ([PAIR, entity(ANA)], [entity(ANA), MEETING], OFFSETS, (0, 1, 0)),
        "wrong label": ([PAIR], [knows(ANA, BO, "likes")], OFFSETS, (0, 1, 1)),
        "role names": ([PAIR], [knows(at(ANA, role="head"), at(BO, role="tail"))], OFFSETS, (1, 1, 1)),
        "confidence": ([PAIR], [Object("relation", "knows", PAIR.arguments, 0.4)], OFFSETS, (1, 1, 1)),
        "elsewhere": ([PAIR], [knows(ANA_AGAIN, BO)], OFFSETS, (0, 1, 1)),
        "elsewhere as strings": ([PAIR], [knows(ANA_AGAIN, BO)], STRINGS, (1, 1, 1)),
        "equal strings are one": ([PAIR, knows(ANA_AGAIN, BO)], [PAIR], STRINGS, (1, 1, 1)),
        "no offsets": ([PAIR], [knows(said("Ana"), BO)], OFFSETS, (0, 1, 1)),
        "white space": ([knows(said("O ' Neil"), BO)], [knows(said("O'\xa0Neil\n"), BO)], STRINGS, (1, 1, 1)),
        "case": ([PAIR], [knows(said("ana"), BO)], STRINGS, (0, 1, 1)),
        "right types": ([TYPED], [TYPED], OFFSETS, (1, 1, 1)),
        "wrong or no types": ([TYPED], [MISTYPED, PAIR], OFFSETS, (0, 1, 2)),
        "boundaries": ([TYPED], [MISTYPED, PAIR], BOUNDARIES, (1, 1, 1)),
        "untyped gold": ([PAIR], [TYPED, MISTYPED], Rule(typed=False), (1, 1, 1)),
        "sets": ([PAIR] * 2, [PAIR] * 3 + [knows(BO, OSLO)] * 2, OFFSETS, (1, 1, 2)),
        "multisets": ([PAIR] * 2, [PAIR] * 3 + [knows(BO, OSLO)] * 2, MULTISET, (2, 2, 5)),
        "directed": ([PAIR], [knows(BO, ANA)], OFFSETS, (0, 1, 1)),
        "symmetric": ([PAIR], [knows(BO, ANA)], SYMMETRIC, (1, 1, 1)),
        "both ways are one": ([PAIR, knows(BO, ANA)], [PAIR, knows(BO, ANA)], SYMMETRIC, (1, 1, 1)),
        "others stay directed": ([knows(ANA, BO, "likes")], [knows(BO, ANA, "likes")], SYMMETRIC, (0, 1, 1)),
        "types swap too": ([MISTYPED], [knows(*MISTYPED.arguments[::-1])], SYMMETRIC, (1, 1, 1)),
        "implicit": ([knows(IMPLICIT, BO)], [knows(IMPLICIT, BO), PAIR], OFFSETS, (1, 1, 2)),
        "implicit as strings": ([knows(IMPLICIT, BO)], [knows(IMPLICIT, BO), PAIR], STRINGS, (1, 1, 2)),
        "unplaced is not implicit": ([knows(IMPLICIT, BO)], [knows(said("Ana"), BO)], OFFSETS, (0, 1, 1)),
        "any mention": ([LINKED], [knows(SHE, BO_AGAIN)], OFFSETS, (1, 1, 1)),
        "any mention as a string": ([LINKED], [knows(said("she"), said("Bo"))], STRINGS, (1, 1, 1)),
        "any mention, swapped": ([LINKED], [knows(BO_AGAIN, SHE)], SYMMETRIC, (1, 1, 1)),
        "one fact said twice": ([LINKED], [PAIR, knows(SHE, BO), knows(SHE, OSLO)], OFFSETS, (1, 1, 2)),
        "twice in a multiset": ([LINKED], [PAIR, knows(SHE, BO)], MULTISET, (1, 1, 2)),
        "predicted mentions": ([PAIR], [knows(at(OSLO, also=[ANA]), BO)], OFFSETS, (0, 1, 1)),
        "one prediction, one hit": ([LINKED, PAIR], [PAIR], OFFSETS, (1, 2, 1)),
        "a shared mention": ([LINKED, PAIR], [PAIR, knows(SHE, BO)], MULTISET, (2, 2, 2)),
        "gold against itself": ([LINKED, PAIR], [LINKED, PAIR], OFFSETS, (2, 2, 2)),
    },
    "entity": {
        "wrong label": ([entity(ANA)], [entity(ANA, "LOC")], OFFSETS, (0, 1, 1)),
        "boundaries": ([entity(ANA)], [entity(ANA, "LOC")], BOUNDARIES, (1, 1, 1)),
        "labels count without relations": ([entity(ANA)], [entity(ANA, "LOC")], Rule(typed=False), (0, 1, 1)),
        "nested": ([entity(ANA), entity((0, 10))], [entity((0, 10))], OFFSETS, (1, 2, 1)),
        "fragments": ([entity(at(ANA, BO))], [entity(at(ANA, BO)), entity((0, 10))], OFFSETS, (1, 1, 2)),
    },
    "discontinuous": {
        "only those": (
            [entity(at(ANA, BO)), entity(BO)],
            [entity(at(ANA, OSLO)), entity(BO)],
            OFFSETS,
            (0, 1, 1),
        ),
    },
    "trigger": {
        "without arguments": ([MEETING], [event(MET)], OFFSETS, (1, 1, 1)),
        "wrong span or type": ([MEETING], [event(SAID), event(MET, "Say")], BOUNDARIES, (0, 1, 2)),
        "always a multiset": ([MEETING] * 2, [MEETING] * 3, OFFSETS, (2, 2, 3)),
    },
    "argument": {
        "wrong trigger": ([MEETING], [event(SAID, who=ANA)], OFFSETS, (1, 2, 1)),
        "wrong event type": ([MEETING], [event(MET, "Say", who=ANA)], OFFSETS, (0, 2, 1)),
        "wrong role": ([MEETING], [event(MET, where=ANA)], OFFSETS, (0, 2, 1)),
        "always a multiset": ([MEETING, event(SAID, who=ANA)], [MEETING], OFFSETS, (2, 3, 2)),
    },
}


@pytest.mark.parametrize(("measure", "name"), [(measure, name) for measure in CASES for name in CASES[measure]])
def test_count(measure, name):
    gold, predicted, rule, expected = CASES[measure][name]
    assert count(gold, predicted, measure, rule, TEXT) == Counts(*expected)
    assert count(gold[::-1], predicted[::-1], measure, rule, TEXT) == Counts(*expected)


def test_hits_equal_the_best_of_all_assignments():
    rng = random.Random(0)
    for _ in range(200):
        clusters = [rng.sample(SPANS[:5], rng.randint(1, 3)) for _ in range(4)]
        guesses = rng.choices(SPANS[:5], k=4)
        best = max(sum(map(list.__contains__, clusters, order, strict=False)) for order in permutations(guesses))
        gold = [entity(at(first, also=rest)) for first, *rest in clusters]
        assert count(gold, list(map(entity, guesses)), "entity", MULTISET).hits == best


def test_arguments_are_broken_down_by_role():
    labels = count_by_label([MEETING], [event(MET, who=ANA, whom=BO)], "argument", OFFSETS)
    assert labels == {"who": Counts(1, 1, 1), "where": Counts(0, 1, 0), "whom": Counts(0, 0, 1)}


@pytest.mark.parametrize(
    ("labels", "pooled", "mean"),
    [
        ([], (0, 0, 0), (0, 0, 0)),
        ([Counts(0, 2, 0)], (0, 0, 0), (0, 0, 0)),
        ([Counts(1, 4, 1), Counts()], (100, 25, 40), (100, 25, 40)),
        ([Counts(3, 4, 4), Counts(0, 0, 2)], (50, 75, 60), (37.5, 37.5, 37.5)),
        ([Counts(1, 4, 1), Counts(1, 1, 4)], (40, 40, 40), (62.5, 62.5, 40)),
    ],
)
def test_averages(labels, pooled, mean):
    assert (micro(labels), macro(labels)) == (pooled, mean)


@pytest.mark.parametrize(
    ("objects", "kinds", "expected"),
    [
        ([entity(ANA), MEETING, PAIR], None, "relation"),
        ([entity(ANA), event(MET), MEETING], None, "argument"),
        ([entity(ANA), event(MET)], None, "trigger"),
        ([entity(at(ANA, BO))], None, "entity"),
        ([entity(ANA), PAIR], ["entity", "event"], "entity"),
        ([entity(ANA)], ["relation"], "relation"),
        ([], ["event"], "trigger"),
        ([], None, "entity"),
    ],
)
def test_headline(objects, kinds, expected):
    assert headline(iter([Record("1", TEXT, tuple(objects))]), kinds) == expected


@pytest.mark.parametrize(
    ("objects", "overrides", "expected"),
    [
        ([], {}, Rule(typed=False)),
        ([PAIR, TYPED], {}, Rule()),
        ([knows(IMPLICIT, BO), entity(at(ANA, type="PER"))], {}, Rule(typed=False)),
        ([TYPED, knows(said("Ana"), BO)], {}, STRINGS),
        ([TYPED], {"match": "strings"}, STRINGS),
    ],
)
def test_default_rule(objects, overrides, expected):
    assert Rule.for_gold(iter([Record("1", TEXT, tuple(objects))]), **overrides) == expected


@pytest.mark.parametrize(
    ("measure", "rule", "expected"),
    [
        ("relation", SYMMETRIC, "match:offsets|types:strict|count:sets|symmetric:knows|average:micro"),
        ("relation", Rule(typed=False), "match:offsets|types:none|count:sets|symmetric:none|average:micro"),
        ("entity", Rule(bio="strict"), "match:offsets|types:strict|count:sets|average:micro|bio:strict"),
        (
            "entity",
            Rule("strings", "boundaries", True),
            "match:strings|types:boundaries|count:multisets|average:micro",
        ),
        ("argument", OFFSETS, "match:offsets|count:multisets|average:micro"),
    ],
)
def test_signature(measure, rule, expected):
    assert signature(measure, rule) == f"{measure}|{expected}"
    assert summary(Counts(1, 4, 3), measure, rule) == f"P=33.33 R=25.00 F1=28.57 {measure}|{expected}"
