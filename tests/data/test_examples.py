import cProfile
import pstats
from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from tiny import annotated, config_for

from fairseq_setie import Argument, Object, Record
from fairseq_setie.data.examples import AMBIGUOUS, CUT, LEFT_OUT, REPEATED, WIDENED, examples_of
from fairseq_setie.data.negatives import negatives
from fairseq_setie.text.sources import MAX_WINDOW
from fairseq_setie.text.words import split_words
from fairseq_setie.typos import misspelt


def prepared(record, bart, train=None, **options):
    notes = Counter()
    examples = examples_of(record, config_for([train or record], bart, **options), "", notes)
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
    config = config_for([unplaced("a b", "a", "b")], bart)
    sources = list(config.windowing.sources(Record("1", text)))
    assert max(len(source.ids) for source in sources) <= MAX_WINDOW + 2
    covered = [text[slice(*source.core)] for source in sources]
    assert "".join("".join(covered).split()) == "".join(text.split())
    assert "." not in text or all(part.endswith(".") for part in covered)


def test_a_cut_at_a_hyphen_allows_no_cut_between_letters(bart):
    train = annotated("a soup-based menu", ("entity", "e", ("mention", "soup")))
    config = config_for([train], bart)
    (example,) = examples_of(train, config, "", Counter())
    (source,) = replace(config, cuts=sorted(example.cuts)).windowing.sources(Record("1", "Kraków-based"))
    assert list(source.ends.values()) == [6, 12]


def test_an_object_goes_to_the_first_window_that_holds_a_mention_of_each_argument(bart):
    random, text = Random(0), "The soup. Some tea. A cake. More tea."
    words, train = split_words(text), annotated("a b", ("relation", "r", ("head", "a"), ("tail", "b")))
    config = config_for([train], bart, window=1)
    sources = list(config.windowing.sources(Record("1", text)))
    for _ in range(100):
        places = [random.sample([*words, (4, 14)], 3) for _ in range(2)]
        arguments = (
            Argument.at(text, role, a[:1], mentions=a[1:]) for role, a in zip(("head", "tail"), places, strict=True)
        )
        examples = examples_of(Record("1", text, (Object("relation", "r", tuple(arguments)),)), config, "", Counter())
        held = ([next(filter(source.holds, spans), None) for spans in places] for source in sources)
        found = [[argument.spans[0] for argument in item.arguments] for each in examples for item in each.objects]
        assert found == [spans for spans in held if all(spans)][:1]


def test_each_copy_of_an_object_is_counted(bart):
    record = unplaced("a b a", "a", "b")
    assert prepared(replace(record, objects=record.objects * 3), bart)[1] == {AMBIGUOUS: 3}


@pytest.mark.parametrize("phrase", ["soup {}", "soup"])
@pytest.mark.parametrize(("kind", "arguments"), [("entity", 1), ("relation", 2), ("event", 3)])
def test_the_work_grows_with_the_size_of_a_record_and_no_faster(bart, kind, arguments, phrase):
    def work(size):
        """The calls that Python makes for the negatives, typos and examples of a record."""
        phrases = [[phrase.format(number), f"tea {number}", "cake"][:arguments] for number in range(size)]
        objects = (Object(kind, "x", tuple(Argument(str(n), text=a) for n, a in enumerate(each))) for each in phrases)
        record = Record("1", " ".join(f"We had {' and '.join(each)} here." for each in phrases), tuple(objects))
        config = config_for([record], bart, window=16)
        with cProfile.Profile() as profile:
            list(negatives([record], [kind], rate=1, seed=0))
            examples_of(misspelt(record, 0.1, Random(0)), config, "", Counter())
        return pstats.Stats(profile).total_calls

    assert work(200) < 12 * work(20)
