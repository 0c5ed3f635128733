"""Letter case that says nothing: a sentence in capitals or in title case is read as if it were in lower case."""

_FEWEST_TITLED = 4
"""Fewer words that all start with a capital may well be a name."""


def lowered(text: str) -> str:
    """`text` in lower case, with every offset as it was."""
    return text.replace("İ", "I").lower()  # the only letter whose lower case is two characters


def is_shouted(sentence: str) -> bool:
    """Whether `sentence` is in capitals, or has a capital at the start of every word."""
    if sentence.isupper():
        return True
    words = sentence.split()
    is_titled = not any(word[0].islower() for word in words)
    return is_titled and sum(word[0].isupper() for word in words) >= _FEWEST_TITLED
