import pytest
from tiny import config_for, example_of

from fairseq_setie import formats
from fairseq_setie.records import Object, Record, Tokenised
from fairseq_setie.text.words import split_words, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ""),
        ("It wasn't  cold, it’s fine.", "It was n't cold , it ’s fine ."),
        ("It was n't cold , it 's fine .", "It was n't cold , it 's fine ."),
        ("O'Brien's high-end $3.50 U.S. pie/tart...", "O'Brien 's high-end $ 3.50 U.S. pie / tart ..."),
        ("good.The “end”", "good . The “ end ”"),
        ("北京ok很好。", "北 京 ok 很 好 。"),
        ("नमस्ते दुनिया cafe\u0301", "नमस्ते दुनिया cafe\u0301"),
        ("yes👩\u200d👩\u200d👧!", "yes 👩\u200d👩\u200d👧 !"),
    ],
)
def test_split_words(text, words):
    assert [text[start:end] for start, end in split_words(text)] == words.split()


@pytest.mark.parametrize(
    ("tokens", "words"),
    [
        (["Mira", "New York"], [(0, 4), (5, 13)]),
        (["Mira ", "\u00a0Ana\t"], [(0, 4), (7, 10)]),
        (["a", " ", "", "b"], [(0, 1), (2, 3), (5, 6)]),  # a blank token has a tag, so it stays a word
    ],
)
def test_tokens_lose_their_outer_white_space(tokens, words):
    assert words_of(Tokenised(tokens).record("1", ())) == words


@pytest.fixture
def padded(tmp_path):
    """A record as it is read from a file, with trimmed spans and untrimmed tokens."""
    words = Tokenised(["Mira ", "met", " Ana"])
    entities = [Object("entity", "PER", (words.argument("mention", at, at),)) for at in (0, 2)]
    formats.write([words.record("1", entities)], tmp_path / "in")
    (record,) = formats.read(tmp_path / "in")
    return record


@pytest.mark.parametrize(
    ("format", "written"), [("tags", "B-PER\nO\nB-PER\n\n"), ("conll", "# id 1\nMira\tB-PER\nmet\tO\nAna\tB-PER\n\n")]
)
def test_padded_tokens_are_written_with_one_tag_each(padded, format, written, tmp_path, caplog):
    caplog.clear()
    formats.write([padded], tmp_path / "out", format)
    assert (tmp_path / "out").read_text() == written
    assert not caplog.messages


def test_a_model_can_point_at_the_span_of_a_padded_token(padded, bart):
    config = config_for([padded], bart, cuts=[])
    example = example_of(padded, config)
    assert example.objects == list(padded.objects)
    assert example.source.ids == example_of(Record("1", "Mira met Ana"), config).source.ids
