"""Subword tokenizers, applied word by word, so that "cold," and "cold ," give the same ids."""

import base64
import io
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ..errors import SetieError
from ..records import Span

_Splitter = Callable[[str], tuple[list[int], list[Span]]]
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
"""Corpora have straight quotes, and people's devices type curly ones."""
_MARKER = re.compile(r"<(triplet|subj|obj|spot|asoc|extra_id_\d+)>")
"""The tokens that text targets take from a backbone as their markup, whether or not it calls them special."""
_ADDED_FIRST = re.compile(r'\s*{\s*"added_tokens"')


class Word(NamedTuple):
    ids: tuple[int, ...]
    cuts: tuple[tuple[int, int], ...]
    """Where the word can be split: the index of a subword, and of the character that it starts with."""


@dataclass(frozen=True)
class Specials:
    bos: int | None
    eos: int
    pad: int
    unk: int


class Tokenizer:
    """`definition` is JSON: a `tokenizers` file, or a sentencepiece model under the key "sentencepiece".

    If a `tokenizers` file opens with its "added_tokens", those that are not special are words. In any other, all
    of them are markup: models were stored that learnt to read them as unknown, and they must go on doing so.
    """

    def __init__(self, definition: str, specials: Specials) -> None:
        self.definition, self.specials = definition, specials
        load = _sentencepiece if definition.startswith('{"sentencepiece"') else _tokenizers
        self._split, self.size, self.reserved = load(definition)
        self._markup = set(self.reserved.values())
        self.word = lru_cache(maxsize=2**16)(self._word)

    def __reduce__(self) -> tuple[type[Tokenizer], tuple[str, Specials]]:
        """A spawned loader process gets its dataset by pickle, which cannot hold the cache or the splitter."""
        return Tokenizer, (self.definition, self.specials)

    def _word(self, word: str) -> Word:
        """The subwords of `word`: at least one, and no markup, so that a `</s>` in the text is an unknown token."""
        ids, offsets = self._split(word.translate(_STRAIGHT))
        cuts = [
            (index, start)
            for index, ((_, end), (start, _)) in enumerate(pairwise(offsets), 1)
            if 0 < end <= start < len(word)
        ]
        unknown = self.specials.unk
        return Word(tuple(unknown if id in self._markup else id for id in ids) or (unknown,), tuple(cuts))

    def ids(self, phrase: str) -> tuple[int, ...]:
        """The subword ids of `phrase`, without special tokens."""
        return tuple(id for word in phrase.split() for id in self.word(word).ids)

    def fits(self, rows: int) -> bool:
        """Whether an embedding of `rows` has every id that a source can hold."""
        around_text = self.specials.bos or 0, self.specials.eos, self.specials.unk
        return max(around_text) < rows and self._markup.issuperset(range(rows, self.size))

    @classmethod
    def from_backbone(cls, definition: str, specials: Specials, rows: int) -> Tokenizer:
        """Read a `tokenizers` file. An added word beyond the embedding's `rows` is split into subwords."""
        content = json.loads(definition)
        added = content.pop("added_tokens")
        if all(token["special"] for token in added):
            return cls(definition, specials)
        for token in added:
            token["special"] |= token["id"] >= rows  # text is never matched against a special token
        return cls(json.dumps({"added_tokens": added} | content, ensure_ascii=False), specials)

    @classmethod
    def from_sentencepiece(cls, model: bytes) -> Tokenizer:
        import sentencepiece

        try:
            processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        except RuntimeError:
            raise SetieError("--sentencepiece must name the .model file of a sentencepiece model") from None
        size = processor.get_piece_size()  # the ids after the pieces are free for tokens that the model lacks
        specials = Specials(bos=None, eos=size, pad=size + 1, unk=processor.unk_id())
        return cls(json.dumps({"sentencepiece": base64.b64encode(model).decode()}), specials)


def train_sentencepiece(sentences: Iterable[str], size: int) -> bytes:
    """A unigram model of at most `size` pieces."""
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        vocab_size=size,
        hard_vocab_limit=False,
        input_sentence_size=1_000_000,
        max_sentence_length=2**24,
        num_threads=1,  # more would make the result vary
        minloglevel=2,
    )
    return model.getvalue()


def _tokenizers(definition: str) -> tuple[_Splitter, int, dict[str, int]]:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_str(definition)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True

    def split(word: str) -> tuple[list[int], list[Span]]:
        encoding = tokenizer.encode(" " + word, add_special_tokens=False)
        return encoding.ids, [(start - 1, end - 1) for start, end in encoding.offsets]

    reserved = {
        token.content: id
        for id, token in tokenizer.get_added_tokens_decoder().items()
        if token.special or _MARKER.fullmatch(token.content) or not _ADDED_FIRST.match(definition)
    }
    return split, tokenizer.get_vocab_size(), reserved


def _sentencepiece(definition: str) -> tuple[_Splitter, int, dict[str, int]]:
    import sentencepiece

    model = base64.b64decode(json.loads(definition)["sentencepiece"])
    processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    def split(word: str) -> tuple[list[int], list[Span]]:
        encoding = processor.encode(word, return_type="offset_mapping")
        return encoding["ids"], encoding["offsets"]

    return split, processor.get_piece_size() + 2, {}
