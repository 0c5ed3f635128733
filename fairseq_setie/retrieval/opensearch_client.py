"""The OpenSearch client: its address, credentials and TLS, and requests that are retried until complete."""

import ipaddress
import logging
import os
import random
import re
import ssl
import time
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import opensearchpy
from opensearchpy import OpenSearch, Transport, TransportError

from ..errors import SetieError

USER, PASSWORD, CA_FILE = "SETIE_OPENSEARCH_USER", "SETIE_OPENSEARCH_PASSWORD", "SETIE_OPENSEARCH_CA_FILE"

TRANSIENT = (429, 500, 502, 503, 504)
"""The HTTP statuses that are retried. 500 is one, since a node that leaves during a request causes it."""
SHARD_GONE = ("search_context_missing_exception", "shard_not_found_exception", "illegal_index_shard_state_exception")
"""The error types that come with a 404 when a shard moves or its node restarts. They are retried too."""
RETRIES, FIRST_WAIT, LONGEST_WAIT = 8, 1, 60
"""The wait, in seconds, doubles with each retry."""

TIMEOUT = 120
BULK_DOCUMENTS, BULK_BYTES = 2000, 5 * 2**20
SEARCHES_AT_ONCE = 100

NOT_OPENSEARCH = "the answer is not OpenSearch's; check the host and the port"
COUNT = {"size": 0, "track_total_hits": True}
_HEADER = {"allow_partial_search_results": False, "search_type": "dfs_query_then_fetch"}
"""Scores use the statistics of all shards together."""

Json = dict[str, Any]

logger = logging.getLogger(__name__)
logging.getLogger("opensearch").setLevel(logging.ERROR)  # it warns of each failed attempt, with a traceback


def connect(url: str) -> tuple[OpenSearch, str]:
    """A client for the server in `url`, and the index name that ends it. Nothing is sent yet."""
    host, name = _parse(url)
    client = OpenSearch(
        [host],
        transport_class=_PatientTransport,
        url=url,
        max_retries=0,
        timeout=TIMEOUT,
        pool_maxsize=32,
        headers=_authorization(url, host),
        ssl_context=_tls() if host["use_ssl"] else None,
    )
    return client, name


def bulk_create(client: OpenSearch, alias: str, documents: Iterable[Json]) -> Iterator[tuple[int, str | None]]:
    """Store `documents`, and yield each one's position with the reason it was rejected, or None.

    Documents that had to be retried are yielded out of order.
    """
    for pending in _bulks(map(client.transport.serializer.dumps, documents)):
        attempt = 0
        while pending:
            if attempt:
                time.sleep(_wait(attempt - 1))
            body = [
                line for number, document in pending.items() for line in ({"create": {"_id": str(number)}}, document)
            ]
            # Without `require_alias`, the server would create anew an index that was deleted meanwhile.
            items = client.bulk(body=body, index=alias, require_alias="true")["items"]
            for number, item in zip(list(pending), items, strict=True):
                status, error = item["create"]["status"], item["create"].get("error")
                if attempt == RETRIES or not _is_transient(status, error):
                    del pending[number]
                    stored = status < 300 or status == 409  # by an earlier attempt, whose answer was lost
                    yield number, None if stored else refusal(status, error)
            attempt += 1


def _bulks(documents: Iterable[str]) -> Iterator[dict[int, str]]:
    """Group `documents` into batches that fit in one request, each a dict by position."""
    bulk: dict[int, str] = {}
    size = 0
    for number, document in enumerate(documents):
        length = len(document.encode(errors="surrogatepass"))
        if bulk and (len(bulk) == BULK_DOCUMENTS or size + length > BULK_BYTES):
            yield bulk
            bulk, size = {}, 0
        bulk[number] = document
        size += length
    yield bulk


def multi_search(client: OpenSearch, name: str, searches: Sequence[Json], url: str) -> list[Json]:
    """The whole answer to each search. Those that were turned away or answered in part are sent again."""
    batches = (searches[start : start + SEARCHES_AT_ONCE] for start in range(0, len(searches), SEARCHES_AT_ONCE))
    return [answer for batch in batches for answer in _answers(client, name, batch, url)]


def _answers(client: OpenSearch, name: str, searches: Sequence[Json], url: str) -> list[Json]:
    answers: dict[int, Json] = {}
    attempt = 0
    while pending := [i for i in range(len(searches)) if i not in answers]:
        body = [line for i in pending for line in (_HEADER, searches[i])]
        fault = None
        for i, answer in zip(pending, client.msearch(body=body, index=name)["responses"], strict=False):
            if "error" in answer and not _is_transient(answer.get("status"), answer["error"]):
                raise SetieError(f"{url}: {refusal(answer.get('status'), answer['error'])}")
            if problem := _shortfall(answer):
                fault = problem
            else:
                answers[i] = answer
        if len(answers) < len(searches):
            _back_off(attempt, url, fault or "some searches got no answer")
            attempt += 1
    return [answers[i] for i in range(len(searches))]


def _shortfall(answer: Json) -> str | None:
    """Why this answer to a search is incomplete, or None if it is complete."""
    if "error" in answer:
        return refusal(answer.get("status"), answer["error"])
    if answer.get("timed_out") or answer.get("terminated_early"):
        return "a search ran out of time"
    shards = answer["_shards"]
    if shards["failed"] or shards["successful"] < shards["total"]:
        return f"only {shards['successful']} of {shards['total']} shards answered"
    return None


def _is_transient(status: object, error: Any) -> bool:
    """Whether the same request may succeed later."""
    return status in TRANSIENT or _reason(error).startswith(SHARD_GONE)


def _error_in(failure: TransportError) -> Any:
    return failure.info.get("error") if isinstance(failure.info, dict) else None


def _reason(error: Any) -> str:
    """The innermost cause in one of the server's error objects."""
    if not isinstance(error, dict):
        return "no reason given"
    cause = error.get("caused_by") or next(iter(error.get("root_cause") or ()), None)
    return _reason(cause) if cause else f"{error.get('type')}: {error.get('reason')}"


class _PatientTransport(Transport):
    """A transport that waits between retries, unlike the library's own, and raises failures as `SetieError`."""

    def __init__(self, hosts: Any, url: str, **options: Any) -> None:
        super().__init__(hosts, **options)
        self.url, self.reached = url, False

    def perform_request(self, *arguments: Any, **options: Any) -> Any:
        attempt, params = 0, options.get("params") or {}
        while True:
            options["params"] = dict(params)  # the library takes its own options out, and a retry needs them again
            try:
                answer = super().perform_request(*arguments, **options)
            except opensearchpy.SerializationError:
                answer = None
            except TransportError as error:
                lost = self.reached and isinstance(error, opensearchpy.ConnectionError) and not _is_untrusted(error)
                if not lost and not _is_transient(error.status_code, _error_in(error)):
                    raise SetieError(f"{self.url}: {_failure(error)}") from None
                _back_off(attempt, self.url, _failure(error))
                attempt += 1
                continue
            if not isinstance(answer, dict):
                raise SetieError(f"{self.url}: {NOT_OPENSEARCH}")
            self.reached = True
            return answer


def _back_off(attempt: int, url: str, fault: str) -> None:
    if attempt == RETRIES:
        raise SetieError(f"{url}: {fault}. Gave up after {RETRIES} retries; run this again when the cluster is well")
    wait = _wait(attempt) * random.uniform(0.5, 1)
    logger.info("%s: %s; trying again in %.0f s", url, fault, wait)
    time.sleep(wait)


def _wait(attempt: int) -> float:
    return min(FIRST_WAIT * 2**attempt, LONGEST_WAIT)


def _is_untrusted(error: TransportError) -> bool:
    return isinstance(error, opensearchpy.SSLError) and "certificate" in error.error.lower()


def _failure(error: TransportError) -> str:
    if _is_untrusted(error):
        cause = re.sub(r"^.*verify failed: | \(_ssl.*$", "", error.error).rstrip(".")
        return f"the server's certificate is not trusted ({cause}); check the host's name, or set {CA_FILE} to its CA"
    if isinstance(error, opensearchpy.SSLError):
        return f"TLS failed ({error.error}); does this port serve https?"
    if isinstance(error, opensearchpy.ConnectionTimeout):
        return f"the server did not answer in {TIMEOUT} s"
    if isinstance(error, opensearchpy.ConnectionError):
        cause = getattr(getattr(error.info, "__cause__", None), "strerror", None) or "the connection failed"
        return f"cannot reach the server ({cause}); check that it runs, and the URL's scheme, host and port"
    return refusal(error.status_code, _error_in(error))


def refusal(status: object, error: Any) -> str:
    cause = _reason(error)
    if status == 401:
        return f"the server wants another user name or password; set {USER} and {PASSWORD}"
    if status == 403 and "cluster_block" not in cause:
        action = re.search(r"no permissions for (\[\S+\])", cause)  # the rest names the user
        return f"permission denied{f' for {action[1]}' if action else ''}; grant it, or set {USER} to a user who has it"
    if cause.startswith("index_not_found"):
        return "the index was replaced or deleted while in use; run this again"
    return f"the server answered {status} ({cause})"


def _parse(url: str) -> tuple[Json, str]:
    """Split `url` into host settings and the index name. Errors omit the URL, which may hold a password."""
    if "@" in url:
        raise SetieError(f"an OpenSearch URL must not hold credentials; set {USER} and {PASSWORD} instead")
    with suppress(ValueError):
        parts = urlsplit(url)
        prefix, _, name = parts.path.rstrip("/").rpartition("/")
        named = re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,199}", name)
        if parts.scheme in ("http", "https") and parts.hostname and named and not (parts.query or parts.fragment):
            secure = parts.scheme == "https"
            port = parts.port or (443 if secure else 80)
            return {"host": parts.hostname, "port": port, "use_ssl": secure, "url_prefix": prefix}, name
    raise SetieError(
        "an OpenSearch URL looks like https://HOST:9200/NAME, where NAME has at most 200 lower-case letters, "
        "digits, '.', '_' and '-', and starts with a letter or a digit"
    )


def _authorization(url: str, host: Json) -> dict[str, str]:
    user, password = os.environ.get(USER), os.environ.get(PASSWORD)
    if not user and not password:
        return {}
    if not user or not password:
        raise SetieError(f"{PASSWORD if user else USER} is not set; set both {USER} and {PASSWORD}, or neither")
    if not host["use_ssl"] and not _is_loopback(host["host"]):
        raise SetieError(
            f"{url}: http would send the password in clear text; use https, or unset {USER} and {PASSWORD}"
        )
    # The server reads UTF-8, and the library would send Latin-1.
    return {"authorization": "Basic " + b64encode(os.fsencode(f"{user}:{password}")).decode()}


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _tls() -> ssl.SSLContext:
    ca_file = os.environ.get(CA_FILE) or None
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise SetieError(f"{ca_file}: {error.strerror}; set {CA_FILE} to a file of PEM certificates") from None
