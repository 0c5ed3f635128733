"""Where the misses are listed when events share a trigger."""

import random
from collections import Counter
from dataclasses import replace
from itertools import groupby, permutations

import pytest
from tiny import annotated

from fairseq_setie.report.findings import findings_of
from fairseq_setie.scoring import Rule, evaluate

SIGNS = {"hit": "", "miss": "-", "false-positive": "+"}


def events(*arguments):
    """A record with an event for each string, whose letters are its arguments. All have the trigger T."""
    return annotated(
        "T a b c d e f", *(("event", "E", ("trigger", "T"), *(("r", x) for x in each)) for each in arguments)
    )


def negate_some(record, rng):
    objects = (replace(item, attributes=rng.choice([{}, {"negated": "true"}])) for item in record.objects)
    return replace(record, objects=tuple(objects))


def findings(gold, predicted, rule):
    results = evaluate([gold], [predicted], rule)
    return results, findings_of(predicted, results)


@pytest.mark.parametrize("match", ["offsets", "strings"])
@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        (["ab", "cd"], ["a", "cd"], ["T a -b", "T c d"]),
        (["ab", "cd"], ["a", "c"], ["T a -b", "T c -d"]),
        (["ab", "cde"], ["cd"], ["T c d -e", "-T -a -b"]),
        (["ab", "ac"], ["ac"], ["T a c", "-T -a -b"]),
        (["ab", "ac"], ["b", "ac"], ["T -a b", "T a c"]),
        (["ab"], ["af", "e"], ["T a -b +f", "+T +e"]),
    ],
)
def test_a_miss_is_under_the_event_that_lacks_it(gold, predicted, expected, match):
    for order in permutations(gold):
        _, found = findings(events(*order), events(*predicted), Rule(match=match))
        groups = (group for _, group in groupby(found, key=lambda finding: id(finding.host)))
        assert [
            " ".join(SIGNS[each.outcome] + each.arguments[-1].text for each in group) for group in groups
        ] == expected


@pytest.mark.parametrize("seed", range(40))
def test_every_event_starts_with_its_trigger_and_the_counts_are_the_scorers(seed):
    rng = random.Random(seed)
    gold, predicted = (
        events(*(rng.choices("abc", k=rng.randint(1, 3)) for _ in range(rng.randint(1, 4)))) for _ in "gp"
    )
    predicted = replace(predicted, objects=tuple(replace(item, score=rng.random()) for item in predicted.objects))
    if seed % 2:
        gold, predicted = (negate_some(record, rng) for record in (gold, predicted))
    results, found = findings(gold, predicted, Rule.for_gold([gold]))
    for _, group in groupby(found, key=lambda finding: id(finding.host)):
        first, *others = group
        assert first.measure == "trigger" and all(each.wrong_attributes for each in others if each.measure == "trigger")
    for result in results:
        rows, counts = Counter(each.outcome for each in found if each.measure == result.measure), result.counts
        assert [rows[name] for name in SIGNS] == [
            counts.hits,
            counts.gold - counts.hits,
            counts.predicted - counts.hits,
        ]
