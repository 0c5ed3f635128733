from collections import Counter
from dataclasses import replace

import pytest
from tiny import annotated, blueprint_for

from fairseq_setie import Argument, Object, Record
from fairseq_setie.examples import AMBIGUOUS, CUT, LEFT_OUT, REPEATED, WIDENED, examples_of
from fairseq_setie.sources import MAX_WINDOW


def prepared(record, bart, train=None, **options):
    notes = Counter()
    examples = examples_of(record, blueprint_for([train or record], bart, **options), "", notes)
    return [[[a.spans for a in item.arguments] for item in example.objects] for example in examples], +notes


def unplaced(text, *phrases):
    arguments = tuple(Argument(role, text=phrase) for role, phrase in zip(("head", "tail"), phrases, strict=True))
    return Record("1", text, (Object("relation", "r", arguments),))


@pytest.mark.parametrize(
    ("text", "phrase", "span", "notes"),
    [
        ("the soup \r\n", "soup \r", (4, 8), {}),
        ("the soup-bowl", "soup", (4, 8), {CUT: 1}),
        ("the soup", "sou", (4, 8), {WIDENED: 1}),
    ],
)
def test_spans_move_to_the_edges_of_subwords(bart, text, phrase, span, notes):
    assert prepared(annotated(text, ("entity", "e", ("mention", phrase))), bart) == ([[[(span,)]]], notes)


def test_text_goes_to_the_whole_word_nearest_the_other_argument(bart):
    record = unplaced("tea , then teapots of hot  water and tea", "tea", "hot water")
    assert prepared(record, bart) == ([[[((37, 40),), ((22, 32),)]]], {AMBIGUOUS: 1})


def test_an_entity_without_offsets_stands_at_each_occurrence_outside_a_longer_one(bart):
    entities = (Object("entity", "e", (Argument("mention", text=text),)) for text in ("Ana", "Ana Inc"))
    record = Record("1", "Ana Inc paid Ana , and Ana left", tuple(entities))
    assert prepared(record, bart) == ([[[((0, 7),)], [((13, 16),)], [((23, 26),)]]], {REPEATED: 1})


def test_a_phrase_is_matched_literally_and_as_whole_words(bart):
    record = unplaced("Apple Inc sold apple i, C+x and the Apple I (c++)", "Apple I", "(c++)")
    assert prepared(record, bart) == ([[[((36, 43),), ((44, 49),)]]], {})


def test_what_no_target_can_hold_is_counted(bart):
    train = unplaced("a b", "a", "b")
    assert prepared(unplaced("a b", "a", "c"), bart)[1] == {
        LEFT_OUT + "an argument that does not occur in the text, in that spelling and case": 1
    }
    unseen = replace(train, objects=(replace(train.objects[0], label="other"),))
    assert prepared(unseen, bart, train)[1] == {LEFT_OUT + "a label that training lacks": 1}
    apart = unplaced("The soup. The tea.", "soup", "tea")
    assert prepared(apart, bart, window=1) == ([[], []], {LEFT_OUT + "arguments that no single window holds": 1})


def test_another_mention_can_bring_a_relation_into_a_window(bart):
    text = "Ana came. She likes tea."
    arguments = Argument.at(text, "head", [(0, 3)], mentions=[(10, 13)]), Argument.at(text, "tail", [(20, 23)])
    record = Record("1", text, (Object("relation", "r", arguments),))
    assert prepared(record, bart, window=1) == ([[], [[((10, 13),), ((20, 23),)]]], {})


@pytest.mark.parametrize("text", ["The soup was cold. " * 300, "soup " * 2000, "x" * 5000, "😀" * 700])
def test_windows_are_bounded_and_lose_nothing(bart, text):
    blueprint = blueprint_for([unplaced("a b", "a", "b")], bart)
    sources = list(blueprint.sources(Record("1", text)))
    assert max(len(source.ids) for source in sources) <= MAX_WINDOW + 2
    covered = [text[min(source.starts.values()) : max(source.ends.values())] for source in sources]
    assert "".join("".join(covered).split()) == "".join(text.split())
    assert "." not in text or all(part.endswith(".") for part in covered)


def test_a_cut_at_a_hyphen_allows_no_cut_between_letters(bart):
    train = annotated("a soup-based menu", ("entity", "e", ("mention", "soup")))
    blueprint = blueprint_for([train], bart)
    (example,) = examples_of(train, blueprint, "", Counter())
    (source,) = replace(blueprint, cuts=sorted(example.cuts)).sources(Record("1", "Kraków-based"))
    assert list(source.ends.values()) == [6, 12]
