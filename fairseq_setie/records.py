"""The record: a text and its set of objects. Every task, format and command shares it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from .errors import SetieError

Span = tuple[int, int]
"""Character offsets into a record's text, with an exclusive end."""

ENTITY, RELATION, EVENT = KINDS = ("entity", "relation", "event")
MENTION, TRIGGER = "mention", "trigger"
"""The role of an entity's one argument, and of an event's first."""

MAX_CHARACTERS, MAX_OBJECTS = 1_000_000, 5_000
"""The most that a record of the input may hold. Predictions may hold more."""


@dataclass(frozen=True, slots=True)
class Argument:
    """A participant in an object.

    It has several `spans`, in text order, if it is discontinuous; only `text` if its place is unknown; and
    neither if it is implicit. `mentions` are the other places that name the same entity.
    """

    role: str
    spans: tuple[Span, ...] = ()
    text: str | None = None
    type: str | None = None
    mentions: tuple[Span, ...] = ()

    @classmethod
    def at(
        cls,
        text: str,
        role: str,
        spans: Iterable[Span],
        type: str | None = None,
        mentions: Iterable[Span] = (),
    ) -> "Argument":
        """The argument that covers `spans` of `text`; an implicit one if there are none."""
        spans, mentions = tuple(sorted(spans)), tuple(mentions)
        for start, end in spans + mentions:
            if not 0 <= start < end <= len(text):
                raise ValueError(f"the span [{start}, {end}] is empty or outside the {len(text)} characters")
        return cls(role, spans, " ".join([text[start:end] for start, end in spans]) or None, type, mentions)

    @property
    def implicit(self) -> bool:
        return not self.spans and self.text is None

    def to_dict(self) -> dict[str, Any]:
        spans, mentions = [list(span) for span in self.spans], [list(span) for span in self.mentions]
        optional = {"type": self.type, "spans": spans, "text": self.text, "mentions": mentions}
        return {"role": self.role} | {name: value for name, value in optional.items() if value}

    def __str__(self) -> str:
        role = f"{self.role}:{self.type}" if self.type else self.role
        places = ",".join(f"{start}:{end}" for start, end in self.spans)
        return f"{role}={json.dumps(self.text, ensure_ascii=False)}" + (f"[{places}]" if places else "")


@dataclass(frozen=True, slots=True)
class Object:
    """An entity (one argument), a relation (two) or an event (a trigger, then any number)."""

    kind: str
    label: str
    arguments: tuple[Argument, ...]
    score: float | None = None

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"an object's kind must be entity, relation or event, not {self.kind!r}")
        if not isinstance(self.label, str) or not self.label:
            raise ValueError(f"an object's label must be a non-empty string, not {self.label!r}")
        if self.kind == EVENT:
            if not self.arguments:
                raise ValueError("an event needs its trigger as the first argument")
        elif len(self.arguments) != (needed := 1 if self.kind == ENTITY else 2):
            raise ValueError(f"the {self.kind} {self.label} has {len(self.arguments)} arguments, not {needed}")

    def to_dict(self) -> dict[str, Any]:
        score = {} if self.score is None else {"score": self.score}
        arguments = [argument.to_dict() for argument in self.arguments]
        return {"kind": self.kind, "label": self.label, **score, "arguments": arguments}

    def __str__(self) -> str:
        return f"{self.label}({', '.join(map(str, self.arguments))})"


@dataclass(frozen=True, slots=True)
class Record:
    """A text with its objects. `tokens` are the words of pre-tokenised data; `meta` is passed through."""

    id: str
    text: str
    objects: tuple[Object, ...] = ()
    tokens: tuple[Span, ...] | None = None
    context: tuple[dict[str, Any], ...] | None = None
    meta: Any = None

    def to_dict(self) -> dict[str, Any]:
        """The record as it stands in a JSON lines file."""
        optional = {
            "tokens": None if self.tokens is None else [list(span) for span in self.tokens],
            "context": None if self.context is None else list(self.context),
            "meta": self.meta,
        }
        fields = {"id": self.id, "text": self.text, "objects": [item.to_dict() for item in self.objects]}
        return fields | {name: value for name, value in optional.items() if value is not None}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), ensure_ascii=False)


def check_size(record: Record) -> None:
    """Refuse a record beyond the limits. The message leaves it to the caller to say which record it is."""
    check_counts(len(record.text), len(record.objects))


def check_counts(characters: int = 0, objects: int = 0) -> None:
    """As `check_size`, for a record that is still being read."""
    for count, name, limit in (characters, "characters", MAX_CHARACTERS), (objects, "objects", MAX_OBJECTS):
        if count > limit:
            raise SetieError(f"a record may hold at most {limit:,} {name}; split this one into several")


class Tokenised:
    """Pre-tokenised words, for building a record from word indices."""

    def __init__(self, words: Sequence[str]) -> None:
        if isinstance(words, str):
            raise ValueError("the tokens must be a list of words, not one string")
        self.text = " ".join(words)
        check_counts(characters=len(self.text))
        self.tokens: list[Span] = []
        start = 0
        for word in words:
            self.tokens.append((start, start + len(word)))
            start += len(word) + 1

    def span(self, first: int, last: int) -> Span:
        """The characters of the words from `first` to `last`, inclusive."""
        if not 0 <= first <= last < len(self.tokens):
            raise ValueError(f"tokens {first} to {last} are no span of a text of {len(self.tokens)} tokens")
        return self.tokens[first][0], self.tokens[last][1]

    def argument(self, role: str, first: int, last: int, type: str | None = None) -> Argument:
        return Argument.at(self.text, role, [self.span(first, last)], type)

    def record(self, id: str, objects: Iterable[Object], meta: Any = None) -> Record:
        return Record(id, self.text, tuple(objects), tuple(self.tokens), meta=meta)
