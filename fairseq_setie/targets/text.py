"""What the text targets share: spans are copied from the source, and labels are spelt out."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count, product

from ..records import Argument, Object
from ..schema import Schema
from ..text.sources import Source
from ..text.tokenizer import Tokenizer
from .grammar import Mention
from .sequence import SequenceTarget
from .units import Ids


class TextTarget(SequenceTarget):
    multilingual = "google/mt5-base"
    needs_backbone = False

    def __init__(self, schema: Schema, tokenizer: Tokenizer, noise: float = 0.0) -> None:
        super().__init__(schema, tokenizer, noise)
        self.eos = tokenizer.specials.eos

    @property
    def new_tokens(self) -> int:
        return len(self.symbols)

    def marker(self, token: str, description: str) -> Ids:
        """The id of the markup `token`: the backbone's own, or a new one initialised from `description`."""
        if token in self.tokenizer.reserved:
            return (self.tokenizer.reserved[token],)
        self.symbols.setdefault(token, self.tokenizer.ids(description))
        return (self.tokenizer.size + list(self.symbols).index(token),)

    def spelt[Key: Hashable](self, keys: Iterable[Key], label: Callable[[Key], str] = str) -> dict[Key, Ids]:
        """The ids of each label's name, with "again" added where two names would be spelt alike."""
        keys_by_ids: dict[Ids, Key] = {}
        for key in sorted(dict.fromkeys(keys), key=label):
            name = self.schema.name(label(key))
            spellings = (self.tokenizer.ids(name + " again" * repeats) for repeats in count())
            keys_by_ids[next(ids for ids in spellings if ids not in keys_by_ids)] = key
        return {key: ids for ids, key in keys_by_ids.items()}

    def obstacle(self, item: Object) -> str | None:
        if any(len(argument.spans) != 1 for argument in item.arguments):
            return "an implicit or discontinuous argument, which needs --target pointer"
        return super().obstacle(item)

    def span_reader(self, source: Source) -> Copies:
        return Copies(source)


def copy(argument: Argument, source: Source) -> Ids:
    """The ids of `source` that the argument's one span covers."""
    first, last = source.cover(argument.spans[0])
    return tuple(source.ids[first : last + 1])


@dataclass(frozen=True)
class Copies:
    """Reads a span as a run of the source's own ids. `read` holds the (first, last) of each run that fits so far."""

    source: Source

    def _runs(self, read: tuple[tuple[int, int], ...]) -> list[tuple[int, int]]:
        """The runs of `read`, each one position longer; at first, a run at every start."""
        if not read:
            return [(start, start) for start in self.source.starts]
        return [(first, last + 1) for first, last in read if last < self.source.end_positions[-1]]

    def allowed_ids(self, read: tuple[tuple[int, int], ...]) -> list[int]:
        return [self.source.ids[last] for _, last in self._runs(read)]

    def advance(self, read: tuple[tuple[int, int], ...], id: int) -> Hashable | None:
        return tuple(run for run in self._runs(read) if self.source.ids[run[1]] == id) or None

    def mentions(self, read: tuple[tuple[int, int], ...]) -> tuple[Mention, ...]:
        return tuple((self.source.span(first, last),) for first, last in read if last in self.source.ends)


class Placer:
    """Chooses among the occurrences of a string, so that objects which are spelt alike get different ones."""

    def __init__(self) -> None:
        self._uses: Counter[Hashable] = Counter()

    def first[Key: Hashable](self, label: Hashable, places: Iterable[Key]) -> Key:
        """The place that `label` has used least often, the earliest on a tie. The choice counts as a use."""
        place = min(places, key=lambda place: self._uses[label, place])
        self._uses[label, place] += 1
        return place

    def closest_pair(
        self, label: Hashable, heads: Sequence[Mention], tails: Sequence[Mention]
    ) -> tuple[Mention, Mention]:
        """The nearest head and tail among the pairs that `label` has used least often."""
        return self.first(label, sorted(product(heads, tails), key=lambda pair: (pair[0] == pair[1], gap(*pair))))

    def event(
        self, label: str, triggers: Sequence[Mention], arguments: Sequence[tuple[str, Sequence[Mention]]]
    ) -> list[Mention]:
        """The trigger that is nearest its arguments, and then the arguments that are nearest that trigger."""

        def spread(trigger: Mention) -> int:
            return sum(min(gap(trigger, mention) for mention in mentions) for _, mentions in arguments)

        trigger, inner = self.first(label, sorted(triggers, key=spread)), Placer()
        nearest = (inner.first(role, sorted(mentions, key=lambda m: gap(trigger, m))) for role, mentions in arguments)
        return [trigger, *nearest]


def gap(one: Mention, other: Mention) -> int:
    """The number of characters between two mentions; negative if they overlap."""
    return max(one[0][0], other[0][0]) - min(one[-1][1], other[-1][1])
