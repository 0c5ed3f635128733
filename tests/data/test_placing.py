"""The fast ways of finding and placing phrases, against plain ones."""

import re
from dataclasses import replace
from itertools import chain
from random import Random

import pytest

from fairseq_setie import Argument, Object, Record
from fairseq_setie.data import placing
from fairseq_setie.data.placing import Placing
from fairseq_setie.targets.text import gap
from fairseq_setie.text.coverage import Coverage
from fairseq_setie.text.occurrences import Occurrences
from fairseq_setie.text.words import words_of


def plain_occurrences(phrase, record):
    pattern = r"\s*".join(map(re.escape, "".join(phrase.split())))
    found = [match.span(1) for match in re.finditer(f"(?=({pattern}))", record.text) if pattern]
    starts, ends = ({word[side] for word in words_of(record)} for side in (0, 1))
    return [(start, end) for start, end in found if start in starts and end in ends] or found


def plain_together(item, record):
    anchors, *others = (
        [each.spans] if each.spans else [(span,) for span in plain_occurrences(each.text, record)]
        for each in item.arguments
        if not each.implicit
    )
    groups = ([a, *(min(each, key=lambda m, a=a: (m == a, gap(a, m))) for each in others)] for a in anchors)
    chosen = iter(min(groups, key=lambda group: sum(gap(group[0], mention) for mention in group[1:])))
    return replace(item, arguments=tuple(a if a.implicit else replace(a, spans=next(chosen)) for a in item.arguments))


def random_text(random, size):
    return "a" + "".join(
        random.choices(["a", "b", "c", " ", "  ", "\n", "\u00a0", ".", "北"], [9, 3, 1, 9, *[1] * 5], k=size)
    )


def random_span(random, text, longest=6):
    start = random.choice([at for at, character in enumerate(text) if not character.isspace()])
    return start, min(len(text), start + random.randint(1, longest))


def test_occurrences_agree_with_a_regular_expression():
    random = Random(0)
    for _ in range(100):
        record = Record("1", random_text(random, random.randint(0, 60)))
        occurrences = Occurrences(record)
        phrases = [record.text[slice(*random_span(random, record.text))] for _ in range(15)]
        for phrase in ["", " ", "z", *phrases, *(random_text(random, 3) for _ in range(5))]:
            assert occurrences.of(phrase) == plain_occurrences(phrase, record)


@pytest.mark.parametrize("few", [-(10**6), 10**6])
def test_arguments_go_where_trying_every_mention_puts_them(monkeypatch, few):
    monkeypatch.setattr(placing, "_FEW", few)
    random = Random(0)

    def argument(text):
        if (draw := random.random()) < 0.8:
            return Argument("r", text=text[slice(*random_span(random, text, random.choice([1, 2, 8])))])
        return Argument.at(text, "r", [random_span(random, text) for _ in range(int((draw - 0.8) * 15))])

    for _ in range(150):
        record = Record("1", random_text(random, random.randint(1, 80)))
        fast = Placing(record)
        for _ in range(6):
            item = Object("event", "e", tuple(argument(record.text) for _ in range(random.randint(1, 4))))
            if not all(each.implicit for each in item.arguments):
                assert fast.together(item) == plain_together(item, record)


def test_coverage_agrees_with_trying_every_span():
    random = Random(0)
    for _ in range(100):
        spans = [random_span(random, "x" * 20) for _ in range(random.randint(0, 6))]
        coverage = Coverage(spans)
        for start, end in chain(spans, (random_span(random, "x" * 20) for _ in range(10))):
            assert coverage.touches((start, end)) == any(start < b and a < end for a, b in spans)
            assert coverage.surrounds((start, end)) == any(
                (a, b) != (start, end) and a <= start and end <= b for a, b in spans
            )
