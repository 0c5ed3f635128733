import textwrap

import pytest

from fairseq_setie.text.sentences import is_abbreviation, is_wrapped, split_sentences

PROSE = [
    "The steak (approx. 16 oz) came on Dec. 8 and was cold.",
    "Dr. Lee of Acme Inc. met Warner Bros. staff on 5th Ave. near us.",
    "Was the view any good?",
    "We booked it at example.com and paid 3.50 for tea!",
]


def sentences(text):
    return [" ".join(text[start:end].split()) for start, end in split_sentences(text)]


@pytest.mark.parametrize("case", [str, str.lower, str.upper, str.title])
@pytest.mark.parametrize("width", [40, 60, 72, 1000])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_case_and_wrapping_move_no_boundary(case, width, line_end):
    text = line_end.join(textwrap.wrap(case(" ".join(PROSE)), width))
    assert sentences(text) == [*map(case, PROSE)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The soup was\ncold.", ["The soup was cold."]),
        ("Soup\n\nIt was cold", ["Soup", "It was cold"]),
        ("great soup\nrude staff\nnice view", ["great soup", "rude staff", "nice view"]),
        ("Pros:\n- hot soup that we\n  all liked\n- tea.", ["Pros:", "- hot soup that we all liked", "- tea."]),
        ("1. Hot soup.\n2. Cold tea.", ["1. Hot soup.", "2. Cold tea."]),
        ("It took approx. two hours. We left.", ["It took approx. two hours.", "We left."]),
        ("هل كان جيدا؟ نعم", ["هل كان جيدا؟", "نعم"]),
        ("很好。不好！यह है। वह", ["很好。", "不好！", "यह है।", "वह"]),
        (" \n ", []),
    ],
)
def test_lines_lists_and_scripts(text, expected):
    assert sentences(text) == expected


def test_full_lines_are_wrapped_and_ragged_ones_are_not():
    assert is_wrapped(textwrap.wrap(" ".join(PROSE), 50))
    assert not is_wrapped(PROSE) and not is_wrapped(PROSE[:1])


def test_a_common_word_is_no_abbreviation():
    abbreviations, words = ["Dr", "dr", "Inc", "inc", "calif", "Sun", "fri"], ["no", "ill", "sun", "cold", "Oslo"]
    assert [*filter(is_abbreviation, abbreviations + words)] == abbreviations


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The soup on Sat. was cold.", ["The soup on Sat. was cold."]),
        ("The soup at 9 p.m. Friday was cold.", ["The soup at 9 p.m. Friday was cold."]),
        ("We lay in the sun. It was hot.", ["We lay in the sun.", "It was hot."]),
        ("I had the salmon. It was dry.", ["I had the salmon.", "It was dry."]),
        ("The soup was\ncold.\nJohn", ["The soup was cold.", "John"]),
        ("The soup was\ncold. The wine was\ngreat", ["The soup was cold.", "The wine was great"]),
        ("Great pizza\nrude staff\nslow service", ["Great pizza", "rude staff", "slow service"]),
    ],
)
def test_a_day_or_a_line_end_inside_a_sentence_is_no_boundary(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ('It has a 13" screen.', 'Mine has 15" too.'),
        ("Nice (really.", "Good :) indeed."),
        ("“So it began.", "It ended.”"),
    ],
)
def test_a_stray_quote_or_bracket_does_not_join_all_that_follows(first, last):
    expected = [first, *["The soup was cold."] * 20, last]
    assert sentences(" ".join(expected)) == expected


def test_a_short_quotation_stays_in_its_sentence():
    assert len(sentences('He said "Stop. Go home." and left.')) == 1
