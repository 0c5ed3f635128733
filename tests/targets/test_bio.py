from collections import Counter

import pytest
from tiny import annotated, config_for, example_of

from fairseq_setie.data.examples import examples_of

TEXT = "The lemon soup and fish-cake were cold"


def entity(label, phrase):
    return "entity", label, ("mention", phrase)


@pytest.mark.parametrize(
    ("cuts", "fish", "tags"), [([], "fish-cake", [0, 3, 4, 0, 1, 0, 0]), (["LP"], "fish", [0, 3, 4, 0, 1, 0, 0, 0])]
)
def test_tags_follow_the_words_and_come_back_as_entities(bert, cuts, fish, tags):
    record = annotated(TEXT, entity("soup", "lemon soup"), entity("fish", "fish"))
    config = config_for([record], bert, "bio", cuts=cuts)
    example = example_of(record, config)
    assert config.target.tags(example.objects, example.source) == tags
    found = [config.target.entity(example.source, *span, 1.0) for span in [(1, 2, 1), (4, 4, 0)]]
    assert [(item.label, item.arguments[0].text) for item in found] == [("soup", "lemon soup"), ("fish", fish)]


def test_what_tags_cannot_express_is_counted(bert):
    record = annotated(TEXT, entity("a", "lemon"), entity("b", "lemon soup"), entity("a", "fish…cold"))
    notes = Counter()
    (example,) = examples_of(record, config_for([record], bert, "bio"), "", notes)
    assert [item.arguments[0].text for item in example.objects] == ["lemon soup"]
    assert [count for note, count in notes.items() if "needs --target" in note] == [1, 1]
