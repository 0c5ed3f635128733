"""Finding a phrase in a record's text, for arguments that have no offsets."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from ..records import Record, Span
from .words import words_of


class Occurrences:
    """A lazily built index of one record's text."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self._found: dict[str, list[Span]] = {}
        self._continuations: dict[str, dict[str, list[int]]] = {}
        """For a prefix, the places where it stands in `_characters`, grouped by the character that follows."""

    def of(self, phrase: str) -> list[Span]:
        """The spans where `phrase` occurs, ignoring white space: as whole words if it ever does, or else anywhere.

        The spans are sorted, by their ends as well as by their starts.
        """
        if phrase not in self._found:
            key = "".join(phrase.split())
            found = [(self._offsets[at], self._offsets[at + len(key) - 1] + 1) for at in self._find(key)] if key else []
            whole = [span for span in found if span[0] in self._word_starts and span[1] in self._word_ends]
            self._found[phrase] = whole or found
        return self._found[phrase]

    def _find(self, key: str) -> list[int]:
        """The offsets of `key` in `_characters`. Each call indexes one more character, to speed up later ones."""
        characters = self._characters
        places: Sequence[int] = range(len(characters))
        for depth, character in enumerate(key):
            if is_new := (prefix := key[:depth]) not in self._continuations:
                groups = self._continuations[prefix] = defaultdict(list)
                for at in places:
                    groups[characters[at + depth : at + depth + 1]].append(at)
            places = self._continuations[prefix].get(character, ())
            if is_new or len(places) < 2:
                break
        return [at for at in places if characters.startswith(key, at)]

    @cached_property
    def _characters(self) -> str:
        """The text without its white space."""
        return "".join(self.record.text.split())

    @cached_property
    def _offsets(self) -> list[int]:
        """Where each of `_characters` stands in the text."""
        return [offset for offset, character in enumerate(self.record.text) if not character.isspace()]

    @cached_property
    def words(self) -> list[Span]:
        return words_of(self.record)

    @cached_property
    def _word_starts(self) -> set[int]:
        return {start for start, _ in self.words}

    @cached_property
    def _word_ends(self) -> set[int]:
        return {end for _, end in self.words}
