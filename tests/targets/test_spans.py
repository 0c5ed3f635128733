from collections import Counter
from dataclasses import replace

import pytest
from span_cases import CASES, config_of, entities
from tiny import annotated, config_for, example_of

from fairseq_setie import Argument, Object, Record
from fairseq_setie.data.examples import LEFT_OUT, examples_of
from fairseq_setie.set_learning.sampling import STRATEGIES, Sampling
from fairseq_setie.targets import in_reference_order


def round_trips(record, config, sampling=None):
    example = example_of(record, config)
    orderings = (sampling or Sampling(count=1)).orderings(example.units, "seed")
    return [(each, config.target.parse(each, example.source)) for each in config.target.sequences(example, orderings)]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("name", CASES)
def test_every_ordering_parses_to_the_gold_set(bert, name, strategy):
    found = round_trips(CASES[name], config_of(name, bert), Sampling(strategy, nested=True))
    assert len({tuple(candidates) for candidates, _ in found}) > 1
    gold = in_reference_order(replace(item, attributes={}) for item in CASES[name].objects)
    assert all(objects == gold for _, objects in found)


def test_a_link_brings_its_entities_and_its_trigger(bert):
    for name, expected in ("joint", ["runs", "PER", "ORG"]), ("events on entities", ["PER", "manage"]):
        config = config_of(name, bert)
        [(candidates, _)] = round_trips(CASES[name], config)
        link = next(each for each in candidates if each.head != each.tail)
        assert [item.label for item in config.target.parse([link], example_of(CASES[name], config).source)] == expected


def test_both_directions_of_a_symmetric_relation_are_one_candidate(bert):
    record, config = CASES["symmetric"], config_of("symmetric", bert)
    *others, forward = record.objects
    tail, head = (replace(each, role=role) for each, role in zip(forward.arguments, ("tail", "head"), strict=True))
    backward = replace(forward, arguments=(head, tail))
    schema = replace(config.schema, types={role: ["LOC", "ORG", "PER"] for role in ("head", "tail")})
    config = replace(config, schema=schema)
    [(candidates, objects)] = round_trips(replace(record, objects=(*others, forward, backward)), config)
    assert (len(candidates), objects) == (len(record.objects), in_reference_order(record.objects))


def test_arguments_without_offsets_are_placed(bert):
    item = Object("relation", "NEG", (Argument("aspect", text="soup"), Argument("opinion", text="cold")))
    record = Record("1", "A cold day, and the soup was cold.", (item,))
    [(_, [found])] = round_trips(record, config_for([record], bert, "spans"))
    assert [argument.spans for argument in found.arguments] == [((20, 24),), ((29, 33),)]


_LONG = "the very long name of a very small place by the sea"


@pytest.mark.parametrize(
    ("name", "record", "cause"),
    [
        ("flat", annotated(_LONG, *entities(("LOC", _LONG))), "an argument of over 26 characters"),
        ("flat", annotated("Ana and Bo", *entities(("PER", "Ana…Bo"))), "a discontinuous argument"),
        ("flat", annotated("Oslo Cafe", *entities(("LOC", "Oslo"), ("ORG", "Oslo Cafe"))), "an overlap"),
        ("joint", replace(CASES["joint"], objects=CASES["joint"].objects[1:]), "an overlap, a repeat or an argument"),
    ],
)
def test_gold_that_no_candidate_can_express_is_counted(bert, name, record, cause):
    (example,) = examples_of(record, config_of(name, bert), "", notes := Counter())
    assert [count for note, count in notes.items() if count and note.startswith(LEFT_OUT + cause)] == [1]
    assert len(example.objects) == len(record.objects) - 1
