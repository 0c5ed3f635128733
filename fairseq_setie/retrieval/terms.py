"""From text to terms and title keys, the same way for documents and queries, and for every back end.

A back end splits `" ".join(terms(text))` at the spaces and applies Snowball's English stemmer, and nothing else.
"""

import re
import string
import unicodedata
from collections.abc import Iterable

import regex

from ..text.words import UNSPACED

STOP_WORDS = frozenset(
    """
    a about after against all also am an and any are as at be because been before being between both but by can could
    did do does doing during each for from had has have having he her here hers herself him himself his how i if in
    into is it its itself me my no nor not of on or our s she should so some such t than that the their them
    themselves then there these they this those through to too until very was we were what when where which while who
    whom why will with would you your
    और का कि की के को था थी थे ने पर भी में यह वह से है हैं
    """.split()  # noqa: SIM905
)
LONGEST_WORD = 64
"""Longer words are cut to this many characters."""
SHORTEST_MISSPELT = 4
"""Shorter words are not corrected, since they are one edit from too many others."""
MOST_QUERY_TERMS = 256
NEAR_TERMS = 3
"""How many corrections replace a misspelt term in a query."""

_WORD = regex.compile(rf"{UNSPACED}\p{{M}}*|[\p{{L}}\p{{N}}--{UNSPACED}][\p{{L}}\p{{N}}\p{{M}}--{UNSPACED}]*", regex.V1)
_RUN = regex.compile(rf"(?:{UNSPACED}\p{{M}}*)+(?: (?:{UNSPACED}\p{{M}}*)+)*", regex.V1)
_ASCII_WORD = re.compile("[a-z0-9]+")
_IGNORED = re.compile("[\u00ad\u0300-\u036f\u093c\u200c\u200d\ufe00-\ufe0f]")  # accents, the nukta, invisible marks
_PLAIN = dict(zip("øłđðıħ\u0901", "olddih\u0902", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
_VARIANT = re.compile(f"[{''.join(_PLAIN)}]")
_QUALIFIER = re.compile(r"(?<=\S)\s*[(（][^()（）]*[)）]\s*$")


def words(text: str) -> list[str]:
    """The words of `text`, without case, accents or punctuation. In a script without spaces, each character is one."""
    found = _ASCII_WORD.findall(text.lower()) if text.isascii() else _WORD.findall(_folded(text))
    return [word[:LONGEST_WORD] for word in found]


def terms(text: str) -> list[str]:
    """The words that are no stop words, and each pair of neighbouring characters of a script that has no spaces."""
    found = [word for word in words(text) if word not in STOP_WORDS]
    if not text.isascii():
        for run in _RUN.findall(text):
            characters = words(run)
            found += map(str.__add__, characters, characters[1:], strict=False)
    return found


def query_terms(text: str) -> list[str]:
    """The first `MOST_QUERY_TERMS` distinct terms of `text`. More would be slow, and a server would refuse them."""
    return list(dict.fromkeys(terms(text)))[:MOST_QUERY_TERMS]


def title_key(title: str) -> str:
    """The words of a title, without a qualifier: `amelie` for "Amélie (film)". It may be empty."""
    return " ".join(words(_QUALIFIER.sub("", title[:1000])))


def may_be_misspelt(term: str) -> bool:
    return len(term) >= SHORTEST_MISSPELT and not any(map(str.isdigit, term)) and not _RUN.match(term)


def near_words(word: str) -> list[str]:
    """Every string that is one insertion, deletion, substitution or swap from `word`, in the same alphabet."""
    block = ord(max(word)) // 128 * 128
    letters = _WORD.findall(" ".join(f"a{chr(code)}" for code in range(block, block + 128)))
    alphabet = [pair[1] for pair in letters if len(pair) == 2] if block else list(string.ascii_lowercase)
    found = set()
    for cut in range(len(word) + 1):
        head, tail = word[:cut], word[cut:]
        found |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        found |= {head + letter + rest for letter in alphabet for rest in (tail, tail[1:])}
    return sorted(found - {word} - STOP_WORDS)


def corrections(frequencies: Iterable[tuple[int, str]]) -> list[tuple[str, float]]:
    """The commonest of the stems near a misspelt term, weighted by their document frequencies."""
    best = sorted({pair for pair in frequencies if pair[0]}, reverse=True)[:NEAR_TERMS]
    return [(stem, count / sum(count for count, _ in best)) for count, stem in best]


def _folded(text: str) -> str:
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text.replace("™", " ")).casefold())
    return unicodedata.normalize("NFC", _VARIANT.sub(lambda match: _PLAIN[match[0]], bare))
