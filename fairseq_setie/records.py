"""The record: a text and its set of objects. Every task, format and command shares it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .errors import SetieError

Span = tuple[int, int]
"""Character offsets into a record's text, with an exclusive end."""

ENTITY, RELATION, EVENT = KINDS = ("entity", "relation", "event")
MENTION, TRIGGER = "mention", "trigger"
"""The role of an entity's one argument, and of an event's first."""

TRUE = "true"
"""The value of an attribute that an object either has or lacks, such as a negation."""

MAX_CHARACTERS, MAX_OBJECTS = 1_000_000, 5_000
"""The limits on one input record. A prediction may hold more objects."""


@dataclass(frozen=True, slots=True)
class Argument:
    """A participant in an object: an entity's mention, one end of a relation, or an event's trigger or argument.

    An argument with neither `spans` nor `text` is implicit: the text implies it without naming it. `Argument.at` builds
    one from offsets, checks them and fills in `text`.

    Attributes:
        role: The part that it plays in its object, such as "aspect", "head" or "trigger".
        spans: Its (start, end) character offsets in the record's text, with exclusive ends, in text order. There are
            several if it is discontinuous, and none if its place is unknown.
        text: The words that it covers, with a space between its spans.
        type: Its entity type, such as "PER", if it has one.
        mentions: The spans of other mentions of the same entity. Scoring accepts any of them.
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
    ) -> Argument:
        """Build the argument that covers `spans` of `text`.

        Args:
            text: The whole text of the record.
            role: The part that the argument plays in its object.
            spans: (start, end) character offsets with exclusive ends, in any order. With none, it is implicit.
            type: Its entity type, if it has one.
            mentions: The spans of other mentions of the same entity.

        Returns:
            The argument, with its spans sorted and its own `text` cut from the record's.

        Raises:
            ValueError: A span is empty or lies outside `text`.

        Example:
            >>> from fairseq_setie import Argument
            >>> Argument.at("The soup was cold.", "aspect", [(4, 8)]).text
            'soup'
        """
        spans, mentions = tuple(sorted(spans)), tuple(mentions)
        for start, end in spans + mentions:
            if not 0 <= start < end <= len(text):
                raise ValueError(f"the span [{start}, {end}] is empty or outside the {len(text)} characters")
        return cls(role, spans, " ".join([text[start:end] for start, end in spans]) or None, type, mentions)

    @property
    def implicit(self) -> bool:
        """Whether the argument has neither spans nor text, as the aspect of "Too salty!" does."""
        return not self.spans and self.text is None

    @property
    def width(self) -> int:
        """The number of its characters that are not white space."""
        return len("".join((self.text or "").split()))

    def to_dict(self) -> dict[str, Any]:
        """Return the argument's JSON form, without the fields that are empty."""
        spans, mentions = [list(span) for span in self.spans], [list(span) for span in self.mentions]
        optional = {"type": self.type, "spans": spans, "text": self.text, "mentions": mentions}
        return {"role": self.role} | {name: value for name, value in optional.items() if value}

    def __str__(self) -> str:
        role = f"{self.role}:{self.type}" if self.type else self.role
        places = ",".join(f"{start}:{end}" for start, end in self.spans)
        return f"{role}={json.dumps(self.text, ensure_ascii=False)}" + (f"[{places}]" if places else "")


@dataclass(frozen=True, slots=True)
class Object:
    """One extracted or annotated item: an entity, a relation or an event.

    Attributes:
        kind: "entity", "relation" or "event".
        label: Its class, such as "PER", "works_for" or "Attack".
        arguments: One for an entity; head and tail for a relation; for an event its trigger, then any number.
        score: A model's confidence, from 0 to 1. Annotations have None.
        attributes: Further classes beside the label, by name, such as `{"category": "food quality"}`.

    Raises:
        ValueError: The kind is unknown, the label or an attribute is no non-empty string, or the number of arguments
            does not suit the kind.
    """

    kind: str
    label: str
    arguments: tuple[Argument, ...]
    score: float | None = None
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"an object's kind must be entity, relation or event, not {self.kind!r}")
        if not isinstance(self.label, str) or not self.label:
            raise ValueError(f"an object's label must be a non-empty string, not {self.label!r}")
        for name, value in self.attributes.items():
            if not (name and value and isinstance(name, str) and isinstance(value, str)):
                raise ValueError(f"an attribute's name and value must be non-empty strings, not {name!r}: {value!r}")
        if self.kind == EVENT:
            if not self.arguments:
                raise ValueError("an event needs its trigger as the first argument")
        elif len(self.arguments) != (needed := 1 if self.kind == ENTITY else 2):
            raise ValueError(f"the {self.kind} {self.label} has {len(self.arguments)} arguments, not {needed}")

    @property
    def attribute_pairs(self) -> tuple[tuple[str, str], ...]:
        """Its attributes as (name, value), sorted by name."""
        return tuple(sorted(self.attributes.items()))

    def to_dict(self) -> dict[str, Any]:
        """Return the object's JSON form, without `attributes` or `score` if it has none."""
        attributes = {"attributes": dict(self.attribute_pairs)} if self.attributes else {}
        score = {} if self.score is None else {"score": self.score}
        arguments = [argument.to_dict() for argument in self.arguments]
        return {"kind": self.kind, "label": self.label, **attributes, **score, "arguments": arguments}

    def __str__(self) -> str:
        attributes = ", ".join(f"{name}={value}" for name, value in self.attribute_pairs)
        return f"{self.label}{attributes and f'[{attributes}]'}({', '.join(map(str, self.arguments))})"


@dataclass(frozen=True, slots=True)
class Record:
    """A text with its objects: what every file format holds, and what extraction takes and returns.

    Records are immutable, so change one with `dataclasses.replace`. A notebook draws one with its objects marked.

    Attributes:
        id: A name for messages and output. It need not be unique.
        text: The text, which all offsets refer to.
        objects: Its entities, relations and events. Their order has no meaning.
        tokens: The (start, end) of each word, if the text is already tokenised. With None, words are found by rule.
        context: Retrieved passages, each a dict with at least "text". None if nothing has been retrieved yet.
        meta: Any JSON value of yours. Extraction passes it through.

    Example:
        >>> from fairseq_setie import Argument, Object, Record
        >>> text = "The soup was cold."
        >>> aspect, opinion = Argument.at(text, "aspect", [(4, 8)]), Argument.at(text, "opinion", [(13, 17)])
        >>> record = Record("1", text, (Object("relation", "NEG", (aspect, opinion)),))
        >>> print(record.objects[0])
        NEG(aspect="soup"[4:8], opinion="cold"[13:17])
        >>> record.to_dict()["objects"][0]["arguments"][0]
        {'role': 'aspect', 'spans': [[4, 8]], 'text': 'soup'}
    """

    id: str
    text: str
    objects: tuple[Object, ...] = ()
    tokens: tuple[Span, ...] | None = None
    context: tuple[dict[str, Any], ...] | None = None
    meta: Any = None

    def to_dict(self) -> dict[str, Any]:
        """Return the record's JSON form, as in a `jsonl` file, without the fields that are None."""
        optional = {
            "tokens": None if self.tokens is None else [list(span) for span in self.tokens],
            "context": None if self.context is None else list(self.context),
            "meta": self.meta,
        }
        fields = {"id": self.id, "text": self.text, "objects": [item.to_dict() for item in self.objects]}
        return fields | {name: value for name, value in optional.items() if value is not None}

    def to_json(self) -> str:
        """Return the record as one line of a `jsonl` file, without the line end.

        Raises:
            TypeError: `meta` or `context` holds a value that JSON cannot express.
        """
        return json.dumps(self.to_dict(), ensure_ascii=False)


def check_size(record: Record) -> None:
    """Raise `SetieError` if the record is beyond the limits. The caller adds which record it is."""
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
        """The character span of the words from `first` to `last`, inclusive."""
        if not 0 <= first <= last < len(self.tokens):
            raise ValueError(f"tokens {first} to {last} are no span of a text of {len(self.tokens)} tokens")
        return self.tokens[first][0], self.tokens[last][1]

    def argument(self, role: str, first: int, last: int, type: str | None = None) -> Argument:
        return Argument.at(self.text, role, [self.span(first, last)], type)

    def record(self, id: str, objects: Iterable[Object], meta: Any = None) -> Record:
        return Record(id, self.text, tuple(objects), tuple(self.tokens), meta=meta)
