"""`tokens`: `tokens` and their `ner_tags`, as on the Hugging Face hub, in JSON, Parquet or a `save_to_disk` folder."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import located
from ..io.files import STDIN, name_of, read_json
from ..records import MENTION, Record, Tokenised
from . import arrow, bio
from .building import entity
from .reading import Fields, field, json_items, parse_items
from .unread import Known

WORDS, TAGS = ("tokens", "words"), ("ner_tags", "tags", "labels")
"""The names that the two columns may have. The first that is present is read."""

_INFO = "dataset_info.json"
_KNOWN = Known("id pos_tags chunk_tags")


def read(path: Path) -> Iterator[Record]:
    files = arrow.files(path)
    items = (
        chain.from_iterable(arrow.rows(file, ("id", *WORDS, *TAGS)) for file in files) if files else json_items(path)
    )
    features = _features(path, files)
    with located(name_of(path)):
        names = {column: _tag_names(feature) for column, feature in features.items() if column in TAGS}
    yield from parse_items(items, name_of(path), partial(_parse, names), _KNOWN)


def _features(path: Path, files: list[Path]) -> Fields:
    """How `datasets` describes each column, in the file or beside it."""
    if files and (described := arrow.features(files[0])):
        return described
    info = (path if path.is_dir() else path.parent) / _INFO
    beside = read_json(info) if path != STDIN and info.is_file() else None
    return beside.get("features", {}) if isinstance(beside, dict) else {}


def _tag_names(feature: Any) -> list[str]:
    """The tag that each number stands for. Names without any prefix, as in Few-NERD, mark runs of words."""
    inner = feature[0] if isinstance(feature, list) else feature.get("feature", {})
    names = inner.get("names") or []
    if any(name[1:2] == "-" and bio.TAG.fullmatch(name) for name in names):
        return names
    return [name if bio.TAG.fullmatch(name) else f"I-{name}" for name in names] if bio.OUTSIDE in names else names


def _parse(names: dict[str, list[str]], fields: Fields, id: str) -> Record:
    words_column, tags_column = (next((name for name in each if name in fields), each[0]) for each in (WORDS, TAGS))
    tokens, given = field(fields, words_column, list), field(fields, tags_column, list)
    del fields[words_column], fields[tags_column]
    if len(tokens) != len(given):
        raise ValueError(f"there are {len(tokens)} tokens but {len(given)} tags")
    words = Tokenised([" " if token == "" else token for token in tokens])
    tags = [_tag(each, names.get(tags_column, [])) for each in given]
    return words.record(id, (entity(words.argument(MENTION, *chunk)) for chunk in bio.decode(tags)))


def _tag(tag: Any, names: list[str]) -> str:
    if type(tag) is int:
        if not names:
            raise ValueError(
                "the tags are numbers, and the file does not name them; save the data set with `to_parquet` "
                f"or `save_to_disk`, put its {_INFO} beside the file, or write tags such as B-PER"
            )
        if not 0 <= tag < len(names):
            raise ValueError(f"the tag {tag} has no name; there are names for 0 to {len(names) - 1}")
        tag = names[tag]
    if not isinstance(tag, str) or not bio.TAG.fullmatch(tag):
        raise ValueError(f"expected a tag such as O, B-PER or I-PER, not {tag!r:.60}")
    return tag
