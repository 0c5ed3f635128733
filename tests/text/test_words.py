import pytest

from fairseq_setie.text.words import split_words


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
