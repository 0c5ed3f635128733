from dataclasses import replace

import pytest
from span_cases import CASES, config_of, entities
from tiny import annotated

from fairseq_setie.schema import RULES, Schema
from fairseq_setie.targets.rules import broken, consistent, implied_entities

TEXT = "Ana runs Oslo Cafe"
ANA, CAFE, OSLO, PLACE, RUNS, OWNS, RUN_BY, HERSELF, FREE, EVENT, BARE = annotated(
    TEXT,
    *entities(("PER", "Ana"), ("ORG", "Oslo Cafe"), ("LOC", "Oslo"), ("LOC", "Oslo Cafe")),
    ("relation", "runs", ("head", "Ana", "PER"), ("tail", "Oslo Cafe", "ORG")),
    ("relation", "owns", ("head", "Ana"), ("tail", "Oslo Cafe")),
    ("relation", "runs", ("head", "Oslo Cafe", "ORG"), ("tail", "Ana", "PER")),
    ("relation", "owns", ("head", "Ana"), ("tail", "Ana")),
    ("relation", "owns", ("head", "Ana"), ("tail", "runs")),
    ("event", "e", ("trigger", "runs"), ("who", "Ana", "PER"), ("what", "Cafe")),
    ("event", "e", ("trigger", "runs"), ("who", "Ana", "PER")),
).objects


@pytest.mark.parametrize(
    ("rule", "extra"),
    [
        ("self-relations", HERSELF),
        ("multiple-relations", OWNS),
        ("multiple-relations", RUN_BY),
        ("multiple-types", PLACE),
        ("overlapping-entities", OSLO),
        ("free-relation-arguments", FREE),
    ],
)
def test_each_rule_removes_what_it_names_and_nothing_else(rule, extra):
    scored = {extra: 0.5, ANA: 0.9, CAFE: 0.9, RUNS: 0.9}
    assert broken(list(scored), Schema(), RULES) == {rule}
    assert consistent(scored, Schema(forbid=[rule])) == {ANA: 0.9, CAFE: 0.9, RUNS: 0.9}


def test_a_relation_goes_with_the_entity_that_loses_and_then_makes_room():
    scored = {ANA: 1, CAFE: 0.5, PLACE: 0.6, RUNS: 0.5, OWNS: 0.4}
    assert list(consistent(scored, Schema(forbid=list(RULES)))) == [ANA, PLACE, OWNS]


def test_an_event_loses_only_its_free_argument():
    assert consistent({ANA: 1, EVENT: 0.7}, Schema(forbid=["free-event-arguments"])) == {ANA: 1, BARE: 0.7}


def test_both_directions_of_a_symmetric_relation_are_no_repeat():
    assert broken([RUNS, RUN_BY], Schema(symmetric=["runs"]), ["multiple-relations"]) == set()


def test_typed_arguments_imply_their_entities_only_where_they_must_be_entities():
    schema = Schema()
    schema.learn([ANA, CAFE, RUNS])
    assert not list(implied_entities([RUNS], schema))
    assert list(implied_entities([RUNS, OWNS], replace(schema, forbid=["free-relation-arguments"]))) == [ANA, CAFE]


@pytest.mark.parametrize(
    ("name", "forbidden"),
    [
        ("nested", []),
        ("loops and twins", []),
        ("flat", ["multiple-types", "overlapping-entities"]),
        ("triplets", ["self-relations", "multiple-relations"]),
        ("joint", list(RULES)[:5]),
    ],
)
def test_what_training_never_shows_is_forbidden(bert, name, forbidden):
    assert name in CASES and config_of(name, bert).schema.forbid == forbidden
