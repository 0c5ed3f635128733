import json
from dataclasses import replace

from fairseq_setie import Argument, Object, Record, formats
from fairseq_setie.schema import Schema
from fairseq_setie.scoring import Counts, Rule, evaluate
from fairseq_setie.scoring.metric import Metric

TEXT = "a b c d e"


def item(kind, label, *words, **attributes):
    arguments = tuple(Argument.at(TEXT, "any", [(2 * word, 2 * word + 1)]) for word in words)
    return Object(kind, label, arguments, attributes=attributes)


def records(*objects):
    return [Record("1", TEXT, objects)]


GOLD = records(*(item("relation", "POS", 0, tail, topic="food") for tail in (1, 2, 3, 4)))
PREDICTED = records(
    item("relation", "POS", 0, 1, topic="food", unknown="to gold"),
    item("relation", "POS", 0, 2, topic="price"),
    item("relation", "NEG", 0, 3, topic="food"),
    item("relation", "POS", 0, 4),
)


def test_an_object_is_scored_with_its_attributes_without_them_and_by_each():
    (result,) = evaluate(GOLD, PREDICTED, Rule.for_gold(GOLD))
    assert result.counts == Counts(1, 4, 4)
    assert result.parts["without attributes"].counts == Counts(3, 4, 4)
    assert result.parts["by topic"].labels == {"food": Counts(2, 4, 2), "price": Counts(0, 0, 1)}


def test_an_events_attributes_concern_its_trigger_and_their_absence_counts():
    gold = records(item("event", "e", 0, 1, negated="true"), item("event", "e", 2, 3), item("entity", "x", 4))
    predicted = records(item("event", "e", 0, 1), item("event", "e", 2, 3, negated="true"), item("entity", "x", 4))
    results = evaluate(gold, predicted, Rule.for_gold(gold))
    assert [(each.measure, each.counts.hits, len(each.parts)) for each in results] == [
        ("argument", 2, 0),
        ("trigger", 0, 2),
        ("entity", 1, 0),
    ]


def test_validation_compares_only_the_attributes_that_the_model_has():
    schema = Schema()
    schema.learn(GOLD[0].objects)
    hits = [
        Metric.for_gold(GOLD, each).counts(GOLD, PREDICTED).hits for each in (schema, replace(schema, attributes={}))
    ]
    assert hits == [1, 3]


def test_the_command_names_them_in_the_signature_and_can_ignore_them(setie, tmp_path):
    formats.write(GOLD, gold := tmp_path / "gold")
    formats.write(records(item("relation", "POS", 0, 4)), bare := tmp_path / "bare")
    _, out, err = setie("score", gold, bare)
    assert out.endswith("|attributes:topic\n") and "|by:topic" in out and "--ignore-attributes" in err
    _, out, err = setie("score", gold, bare, "--ignore-attributes", "--json")
    assert json.loads(out)["hits"] == 1 and "attributes" not in out + err
