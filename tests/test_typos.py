from dataclasses import replace
from random import Random

import pytest
import regex

from fairseq_setie import Argument, Object, Record, formats
from fairseq_setie.cli import main
from fairseq_setie.records import Tokenised
from fairseq_setie.text.occurrences import Occurrences
from fairseq_setie.text.words import split_words, words_of
from fairseq_setie.typos import is_noisy, misspelt

WORDS = (
    "the Soup wasn't 'res x-ray U.S.A. O'Brien it's 3.50 b2b aaa cafe\u0301s Москва हिन्दुस्तानी 北京大学 👩‍👩‍👧 , (ab)"
)


def spellings(word):
    return {misspelt(Tokenised([word]).record("1", []), 1, Random(seed)).text for seed in range(600)}


def test_the_typos_of_a_word():
    dropped, doubled, swapped = {"ap", "Qp", "Qa"}, {"QQap", "Qaap", "Qapp"}, {"aQp", "Qpa"}
    mistyped = {"Wap", "Aap", "Qqp", "Qwp", "Qsp", "Qzp", "Qao", "Qal"}
    assert spellings("Qap") == dropped | doubled | swapped | mistyped


def test_a_script_without_keys_gets_the_other_typos():
    assert spellings("αββ") == {"ββ", "αβ", "ααββ", "αβββ", "βαβ"}


@pytest.mark.parametrize("word", ["किताबें", "e\u0301a\u0300o\u0302"])
def test_graphemes_stay_whole(word):
    for spelling in spellings(word):
        assert spelling != word and set(regex.findall(r"\X", spelling)) <= set(regex.findall(r"\X", word))


@pytest.mark.parametrize("text", ["", " ", "an ox", "1234 b2b ...", "北京大学", "e\u0301e\u0301"])
def test_short_words_are_left_alone(text):
    record = Record("1", text)
    assert misspelt(record, 1, Random(0)) is record


@pytest.mark.parametrize("rate", [0, 0.2, 1])
def test_the_rate_is_that_of_words(rate):
    words = misspelt(Record("1", "soup " * 2000), rate, Random(0)).text.split()
    assert sum(word != "soup" for word in words) / 2000 == pytest.approx(rate, abs=0.03 if 0 < rate < 1 else 0)


@pytest.mark.parametrize("tokenised", [False, True])
def test_everything_moves_with_the_text(tokenised):
    random = Random(0)
    for _ in range(300):
        words = Tokenised(random.choices(WORDS.split(), k=8))
        record = words.record("1", [], meta={"a": 1}) if tokenised else Record("1", words.text)
        first, second, third = sorted(random.sample(words_of(record), 3))
        whole = Argument.at(record.text, "a", [first, third], "T", [second])
        cut = Argument.at(record.text, "b", [tuple(sorted(random.sample(range(len(record.text) + 1), 2)))])
        record = replace(record, objects=(Object("event", "E", (whole, cut, Argument("c")), 0.5),), context=())
        noisy = misspelt(record, 0.7, random)

        moved = dict(zip(words_of(record), words_of(noisy), strict=True))
        expected = Argument.at(noisy.text, "a", [moved[first], moved[third]], "T", [moved[second]])
        assert noisy.objects[0].arguments[::2] == (expected, Argument("c"))
        assert noisy.objects[0].arguments[1].text.count(" ") == cut.text.count(" ")
        assert formats.jsonl.parse(noisy.to_json()) == noisy
        assert (noisy.context, noisy.meta, noisy.objects[0].score) == ((), record.meta, 0.5)
        assert not tokenised or " ".join(noisy.text[start:end] for start, end in noisy.tokens) == noisy.text


def test_no_letter_leaves_a_span_that_cuts_a_word():
    record = Record("1", "αβγ", (Object("entity", "X", (Argument.at("αβγ", "mention", [(1, 2)]),)),))
    assert {misspelt(record, 1, Random(seed)).objects[0].arguments[0].text for seed in range(60)} == {"β", "ββ"}


def test_arguments_without_spans_follow_every_occurrence():
    arguments = Argument("head", text="New York"), Argument("tail", text="elsewhere")
    record = Record("1", "New York is in New York State", (Object("relation", "in", arguments),))
    for seed in range(40):
        noisy = misspelt(record, 0.5, Random(seed))
        head, tail = noisy.objects[0].arguments
        assert (len(Occurrences(noisy).of(head.text)), head.spans, tail) == (2, (), arguments[1])
        assert len(split_words(head.text)) == 2


def convert(tmp_path, records, *options, to="jsonl"):
    formats.write(records, tmp_path / "in")
    status = main(
        ["convert", str(tmp_path / "in"), "--out", str(tmp_path / "out"), "--overwrite", "--to", to, *options]
    )
    return None if status else list(formats.read(tmp_path / "out", to))


def test_convert_marks_what_it_changes(tmp_path):
    context = ({"text": "A passage."},)
    records = [Record("1", "cold soup today", context=context, meta={"a": 1}), Record("2", "ok", context=context)]
    noisy, clean = convert(tmp_path, records, "--typos", "1")
    assert (noisy.context, noisy.meta, clean) == (None, {"a": 1, "corrupt": True}, records[1])
    assert convert(tmp_path, records, "--typos", "1", "--seed", "1")[0] == noisy
    assert convert(tmp_path, records, "--typos", "1", "--seed", "2")[0] != noisy
    assert list(map(is_noisy, convert(tmp_path, records, "--typos", "1", to="conll"))) == [True, False]


def test_convert_refuses_what_it_cannot_do(tmp_path, capsys):
    assert convert(tmp_path, [Record("7", "soup", meta="note")], "--typos", "1") is None
    assert "record 7: " in capsys.readouterr().err
    for rate in "10", "nan", "some":
        with pytest.raises(SystemExit):
            convert(tmp_path, [], "--typos", rate)
        assert "from 0 to 1" in capsys.readouterr().err
