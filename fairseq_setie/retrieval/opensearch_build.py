"""Building an index on an OpenSearch server. The URL names an alias, which moves to a new index once that is whole."""

import logging
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from opensearchpy import OpenSearch

from ..errors import SetieError
from .corpora import Document
from .index import FORMAT_VERSION
from .opensearch_client import COUNT, NOT_OPENSEARCH, Json, bulk_create, connect, multi_search, refusal
from .terms import terms, title_key

logger = logging.getLogger(__name__)


class BuiltIndex(NamedTuple):
    """An index that `build` made, whole or not."""

    name: str
    version: object
    aliases: set[str]


def build(documents: Iterable[Document], url: str, overwrite: bool) -> int:
    client, alias = connect(url)
    _replaceable(client, alias, url, overwrite)
    _remove_unfinished(client, alias)
    name = f"{alias}-setie-{secrets.token_hex(8)}"
    _create(client, name, alias)
    try:
        count = _fill(client, name, documents, url)
        old = _replaceable(client, alias, url, overwrite)
    except BaseException:
        with suppress(SetieError):
            connect(url)[0].indices.delete(index=name)  # a new client does not wait for a server that is gone
        raise
    _publish(client, name, alias, old, url)
    return count


def published(client: OpenSearch, alias: str, url: str) -> BuiltIndex | None:
    """The index behind `alias`, if there is one."""
    found = client.indices.get(index=alias, ignore_unavailable="true")
    if not all(isinstance(index, dict) and "mappings" in index for index in found.values()):
        raise SetieError(f"{url}: {NOT_OPENSEARCH}")
    ours = _ours(found, alias)
    if len(found) > 1 or len(ours) < len(found):
        raise SetieError(f"{url}: `setie index` did not build this index, and leaves it alone; choose another name")
    return ours[0] if ours else None


def _ours(indexes: Json, alias: str) -> list[BuiltIndex]:
    """The `indexes` that `build` made for `alias`. A copy of one does not count, as its mark has another name."""
    marks = {name: index["mappings"].get("_meta", {}).get("setie") for name, index in indexes.items()}
    return [
        BuiltIndex(name, mark.get("format"), set(indexes[name]["aliases"]))
        for name, mark in marks.items()
        if isinstance(mark, dict) and (mark.get("index"), mark.get("alias")) == (name, alias)
    ]


def _replaceable(client: OpenSearch, alias: str, url: str, overwrite: bool) -> BuiltIndex | None:
    if (old := published(client, alias, url)) and not overwrite:
        raise SetieError(f"{url} holds an index already; pass --overwrite to replace it, or choose another name")
    return old


def _remove_unfinished(client: OpenSearch, alias: str) -> None:
    for index in _ours(client.indices.get(index=f"{alias}-setie-*"), alias):
        if index.aliases == {_unfinished(index.name)}:
            logger.info("removing %s, which an unfinished build left", index.name)
            client.indices.delete(index=index.name, ignore_unavailable="true")


def _unfinished(name: str) -> str:
    """The alias through which an index is filled, and which it has only until it is published."""
    return f"{name}-unfinished"


def _create(client: OpenSearch, name: str, alias: str) -> None:
    analysis = {
        "filter": {"snowball_english": {"type": "snowball", "language": "English"}},
        "analyzer": {"stems": {"tokenizer": "whitespace", "filter": ["snowball_english"]}},
    }
    mappings = {
        "_meta": {"setie": {"format": FORMAT_VERSION, "index": name, "alias": alias}},
        "_source": {"excludes": ["terms", "key"]},
        "dynamic": False,
        "properties": {
            "terms": {"type": "text", "analyzer": "stems", "index_options": "freqs"},
            "key": {"type": "keyword", "ignore_above": 8000},
            "position": {"type": "long"},
        },
    }
    settings = {"analysis": analysis, "refresh_interval": -1}
    body = {"settings": settings, "mappings": mappings, "aliases": {_unfinished(name): {}}}
    answer = client.indices.create(index=name, body=body, ignore=400)
    # Only an earlier attempt, whose answer was lost, can have taken the name.
    if "error" in answer and not client.indices.get(index=name, ignore_unavailable="true"):
        raise SetieError(f"cannot create the index {name}: {refusal(400, answer['error'])}")


def _fill(client: OpenSearch, name: str, documents: Iterable[Document], url: str) -> int:
    count = 0
    for position, fault in bulk_create(client, _unfinished(name), _bodies(documents)):
        if fault:
            raise SetieError(f"{url}: document {position + 1:,} of the corpus was not stored: {fault}")
        count += 1
    if not count:
        raise SetieError(f"{url}: the corpus holds no documents, so nothing was built")
    client.indices.put_settings(index=name, body={"refresh_interval": None})
    client.indices.refresh(index=name)
    [everything] = multi_search(client, name, [COUNT], url)
    if (held := everything["hits"]["total"]["value"]) != count:
        raise SetieError(f"{url}: the server holds {held:,} of the {count:,} documents that it took; run this again")
    return count


def _bodies(documents: Iterable[Document]) -> Iterator[Json]:
    for position, document in enumerate(documents):
        found = " ".join(terms(document.title) + terms(document.text))
        yield document._asdict() | {"terms": found, "key": title_key(document.title) or None, "position": position}


def _publish(client: OpenSearch, name: str, alias: str, old: BuiltIndex | None, url: str) -> None:
    """Move `alias` to the new index atomically, so that a search finds either the old index or the new one."""
    actions = [{"add": {"index": name, "alias": alias}}, {"remove": {"index": name, "alias": _unfinished(name)}}]
    if old and old.aliases == {alias}:
        actions.append({"remove_index": {"index": old.name}})
    elif old:
        logger.info("keeping the old index %s, since it has another alias", old.name)
        actions.append({"remove": {"index": old.name, "alias": alias}})
    client.indices.update_aliases(body={"actions": actions}, ignore=404)  # a retry gets 404 if the first try worked
    if not (new := published(client, alias, url)) or new.name != name:
        raise SetieError(f"{url}: the new index was not put in place; is another build running? Run this again")
