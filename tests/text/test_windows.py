import textwrap
from dataclasses import replace
from itertools import chain
from random import Random

import pytest
from tiny import annotated, config_for, reviews

from fairseq_setie import Record
from fairseq_setie.records import Tokenised
from fairseq_setie.text.windows import windows


@pytest.fixture(scope="module")
def config(bart):
    return config_for(reviews(), bart, cuts=[])


def ids(config, record):
    return [
        source.ids for source in config.windowing.sources(Record("1", record) if isinstance(record, str) else record)
    ]


@pytest.mark.parametrize("seed", range(50))
def test_cores_divide_the_words_and_windows_keep_their_limits(seed):
    random = Random(seed)
    sizes = [random.choice([1, 1, 1, 2, 9]) for _ in range(random.randint(1, 400))]
    firsts = sorted({0, *random.choices(range(len(sizes)), k=random.choice([0, 3, 40]))})
    size, limit = random.choice([1, 20, 66]), 66
    found = list(windows(sizes, firsts, size, limit))
    assert [*chain(*(each.core for each in found))] == [*range(len(sizes))]
    for each in found:
        assert each.words[0] <= each.core[0] <= each.core[-1] <= each.words[-1]
        assert sum(sizes[index] for index in each.words) <= (size if each.sentences > 1 else limit)
        assert each.core.stop in (*firsts, len(sizes)) or each.words[-1] >= each.core[-1]
    assert sum(len(each.words) for each in found) <= 1.6 * len(sizes)


def test_a_long_sentence_has_margins_on_both_sides():
    first, second = windows([1] * 150, [0], size=1, limit=100)
    assert (first.words, first.core, second.words, second.core) == (
        range(100),
        range(90),
        range(80, 150),
        range(90, 150),
    )


def test_one_window_owns_an_object_that_two_hold(config):
    text = "We had tea. " * 3 + "We had soup. Cold, sadly. " + "We had tea. " * 3
    entity, relation = annotated(
        text, ("entity", "dish", ("mention", "soup")), ("relation", "NEG", ("aspect", "soup"), ("opinion", "Cold"))
    ).objects
    size = len(config.tokenizer.ids("We had tea . " * 3 + "We had soup ."))
    first, second, *_ = replace(config, window=size).windowing.sources(Record("1", text))
    assert first.holds(entity.arguments[0].spans[0]) and second.holds(entity.arguments[0].spans[0])
    assert (first.owned([entity, relation]), second.owned([entity, relation])) == ([entity], [relation])


def test_capitals_and_title_case_are_read_as_lower_case(config):
    lower = ids(config, "the soup wasn't cold.")
    assert ids(config, "THE SOUP WASN'T COLD.") == ids(config, "The Soup Wasn't Cold.") == lower
    assert ids(config, "The soup wasn't COLD.") != lower and ids(config, "New York") != ids(config, "new york")
    assert ids(replace(config, folds_case=False), "THE SOUP WASN'T COLD.") != lower


@pytest.mark.parametrize(
    "words", ["Dr. Lee sat in the sun .", "we left troy , n.y. , for mobile , ala. , at 9 p.m. today ."]
)
def test_an_abbreviation_keeps_its_full_stop_as_in_corpora(config, words):
    typed, tokenised = (
        Record("1", words.replace(" ,", ",").replace(" .", ".")),
        Tokenised(words.split()).record("1", ()),
    )
    (raw,), (expected,) = map(config.windowing.sources, (typed, tokenised))
    assert (raw.ids, raw.start_positions) == (expected.ids, expected.start_positions)


def test_spans_may_cut_thai_wherever_its_subwords_do(config):
    (source,) = config.windowing.sources(Record("1", "อาหารอรอย"))
    assert list(source.starts.values()) == list(range(9))


@pytest.mark.parametrize("seed", range(40))
def test_words_are_exact_slices_in_any_case_wrapping_and_script(config, seed):
    random = Random(seed)
    pool = [
        "İstanbul",
        "Straße",
        "ǅ",
        "ΟΔΟΣ",
        "Dr.",
        "soup",
        "wasn’t",
        "cold.",
        "😀",
        "很好。",
        "อาหาร",
        "é!",
        "U.S.",
        "\u2028",
        "\x85",
        "-",
        "1.",
        "ﬁn",
    ]
    text = random.choice([str, str.lower, str.upper, str.title])(" ".join(random.choices(pool, k=60)))
    text = random.choice(["\n", "\r\n"]).join(textwrap.wrap(text, random.choice([8, 40, 999])))
    config = replace(config, window=random.choice([1, 60, 512]), cuts=None)
    words = [
        text[start:end]
        for source in config.windowing.sources(Record("1", text))
        for start, end in zip(source.starts.values(), source.ends.values(), strict=True)
        if source.core[0] <= start < source.core[1]
    ]
    assert all(word and word == word.strip() for word in words) and "".join(words) == "".join(text.split())
