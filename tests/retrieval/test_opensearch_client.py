"""Retries, per-item errors, credentials and TLS, against a scripted server on loopback."""

import base64
import json
import shutil
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from fairseq_setie.errors import SetieError
from fairseq_setie.retrieval import opensearch_client
from fairseq_setie.retrieval.corpora import Document
from fairseq_setie.retrieval.opensearch import OpenSearchIndex, build
from fairseq_setie.retrieval.opensearch_client import (
    CA_FILE,
    PASSWORD,
    RETRIES,
    USER,
    bulk_create,
    connect,
    multi_search,
)

SECRET = "sésame-密码"
WHOLE = {"timed_out": False, "_shards": {"total": 2, "successful": 2, "failed": 0}}
BUSY = {"status": 429, "error": {"type": "rejected_execution_exception", "reason": "the queue is full"}}
BAD = {"status": 400, "error": {"type": "outer", "caused_by": {"type": "parse_exception", "reason": "bad input"}}}
NODE_LEFT = {"type": "node_disconnected_exception", "reason": "[node-2] disconnected"}
LOST = {"status": 500, "error": {"type": "search_phase_execution_exception", "root_cause": [NODE_LEFT]}}
NO_CONTEXT = {"type": "search_context_missing_exception", "reason": "No search context found"}
MOVED = {"status": 404, "error": {"type": "search_phase_execution_exception", "root_cause": [NO_CONTEXT]}}
NO_PRIMARY = {"status": 503, "error": {"type": "unavailable_shards_exception", "reason": "primary shard is not active"}}
OK, HANG_UP = (200, {}), None


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append((self.command, self.path, self.headers, list(map(json.loads, body.splitlines()))))
        if (reply := self.server.replies.pop(0)) is HANG_UP:
            return
        status, content = reply
        self.send_response(status)
        self.send_header("content-type", "text/html" if isinstance(content, str) else "application/json")
        self.send_header("location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    for variable in USER, PASSWORD, CA_FILE:
        monkeypatch.delenv(variable, raising=False)
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    return waits


@pytest.fixture
def serve():
    """Starts a server that gives these replies in turn, and returns an index's URL and the requests."""
    servers = []

    def start(*replies, certificate=None):
        server = HTTPServer(("127.0.0.1", 0), Handler)
        server.replies, server.requests = list(replies), []
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}/wiki", server.requests

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: pytest.fail("looked up a host"))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("opened a connection"))


@pytest.fixture
def credentials(monkeypatch):
    monkeypatch.setenv(USER, "reader")
    monkeypatch.setenv(PASSWORD, SECRET)


def certificate_for(subject, folder):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    options = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=mock -keyout mock.key -out mock.pem -addext"
    subprocess.run(["openssl", *options.split(), f"subjectAltName={subject}"], cwd=folder, check=True)
    return folder / "mock.pem"


def refusal(url):
    with pytest.raises(SetieError) as caught:
        OpenSearchIndex(url)
    assert "\n" not in str(caught.value)
    assert SECRET not in str(caught.value)
    return str(caught.value)


def stored(*statuses):
    items = [{"create": {"_id": str(id), "status": 201} | status} for id, status in statuses]
    return 200, {"items": items}


def answered(*answers):
    return 200, {"responses": answers}


def search(url, count):
    return multi_search(*connect(url), [{"n": n} for n in range(count)], url)


def test_bulk_resends_only_what_was_turned_away(serve, waits):
    url, requests = serve((429, BUSY), stored((0, {}), (1, BUSY), (2, BAD), (3, {"status": 409})), stored((1, {})))
    faults = dict(bulk_create(*connect(url), [{"n": n} for n in range(4)]))
    assert faults == {0: None, 1: None, 2: "the server answered 400 (parse_exception: bad input)", 3: None}
    assert requests[0][3] == requests[1][3]
    assert requests[2][3] == [{"create": {"_id": "1"}}, {"n": 1}]
    assert len(waits) == 2


@pytest.mark.parametrize("fault", [LOST, NO_PRIMARY])
def test_bulk_resends_what_a_lost_node_did_not_store(serve, fault):
    url, requests = serve(stored((0, fault), (1, {})), stored((0, {})))
    assert dict(bulk_create(*connect(url), [{"n": 0}, {"n": 1}])) == {0: None, 1: None}
    assert requests[1][3] == [{"create": {"_id": "0"}}, {"n": 0}]


def test_a_bulk_request_is_limited_in_documents_and_bytes(serve, monkeypatch):
    monkeypatch.setattr(opensearch_client, "BULK_DOCUMENTS", 2)
    monkeypatch.setattr(opensearch_client, "BULK_BYTES", 100)
    url, requests = serve(stored((0, {}), (1, {})), stored((2, {})), stored((3, {})))
    assert list(dict(bulk_create(*connect(url), [{}, {}, {}, {"text": "é" * 60}]))) == [0, 1, 2, 3]
    assert [len(request[3]) // 2 for request in requests] == [2, 1, 1]


def test_bulk_gives_up_on_a_document_in_the_end(serve, waits):
    url, _ = serve(*[stored((0, BUSY))] * (RETRIES + 1))
    [(_, fault)] = bulk_create(*connect(url), [{}])
    assert "the queue is full" in fault
    assert waits == [1, 2, 4, 8, 16, 32, 60, 60]


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([stored((0, {}), (1, BAD))], "document 2 of the corpus was not stored.*bad input"),
        ([stored((0, {}), (1, {})), OK, OK, answered(WHOLE | {"hits": {"total": {"value": 1}}})], "holds 1 of the 2"),
    ],
)
def test_a_build_that_lacks_a_document_is_withdrawn(serve, replies, message):
    url, requests = serve(OK, OK, OK, *replies, OK)
    with pytest.raises(SetieError, match=message):
        build([Document("a", "", "x"), Document("b", "", "y")], url, True)
    assert requests[-1][:2] == ("DELETE", requests[2][1])
    assert not any("_aliases" in path for _, path, *_ in requests)


PARTIAL = [
    (BUSY, "the queue is full"),
    (LOST, "node_disconnected"),
    (MOVED, "search_context_missing"),
    (WHOLE | {"timed_out": True}, "ran out of time"),
    (WHOLE | {"_shards": {"total": 2, "successful": 1, "failed": 1}}, "only 1 of 2 shards"),
    (WHOLE | {"_shards": {"total": 2, "successful": 1, "failed": 0}}, "only 1 of 2 shards"),
]


@pytest.mark.parametrize(("partial", "message"), PARTIAL)
def test_a_partial_answer_is_asked_for_again_and_never_used(serve, partial, message):
    url, requests = serve(answered(WHOLE | {"n": 0}, partial, WHOLE | {"n": 2}), answered(WHOLE | {"n": 1}))
    assert [answer["n"] for answer in search(url, 3)] == [0, 1, 2]
    assert requests[1][3][1:] == [{"n": 1}]
    url, _ = serve(*[answered(partial)] * (RETRIES + 1))
    with pytest.raises(SetieError, match=f"{message}.*Gave up"):
        search(url, 1)


@pytest.mark.parametrize("fault", [LOST, MOVED])
def test_a_request_that_meets_a_lost_node_is_sent_again(serve, fault):
    url, requests = serve((fault["status"], fault), answered(WHOLE))
    assert search(url, 1) == [WHOLE]
    assert requests[0][3] == requests[1][3]


def test_a_bad_search_is_not_retried(serve, waits):
    with pytest.raises(SetieError, match="bad input"):
        search(serve(answered(WHOLE, BAD))[0], 2)
    assert not waits


def test_requests_are_retried_with_growing_waits(serve, waits):
    url, _ = serve(OK, HANG_UP, (429, BUSY), (502, "<html>"), (503, {}), (504, {}), (404, {"found": False}))
    client, _ = connect(url)
    client.info()
    assert client.info(ignore=404) == {"found": False}
    assert [2**n / 2 <= wait <= 2**n for n, wait in enumerate(waits)] == [True] * 5


def test_a_silent_server_times_out(monkeypatch):
    monkeypatch.setattr(opensearch_client, "TIMEOUT", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "did not answer in 0.05 s" in refusal(f"http://127.0.0.1:{silent.getsockname()[1]}/wiki")


def test_an_unreachable_server_is_reported_at_once(waits, caplog):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "cannot reach the server" in refusal(f"http://127.0.0.1:{closed.getsockname()[1]}/wiki")
    assert not waits
    assert not caplog.records


FORBIDDEN = {"type": "security_exception", "reason": "no permissions for [indices:admin/get] and User [name=reader]"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, f"wrong password {SECRET}"), f"set {USER} and {PASSWORD}"),
        ((403, {"error": FORBIDDEN}), "permission denied for [indices:admin/get];"),
        ((302, ""), "answered 302"),
        ((200, "<html>"), "not OpenSearch's"),
        ((200, {"status": "ok"}), "not OpenSearch's"),
        (OK, "no such index"),
    ],
)
def test_one_request_and_one_message(serve, credentials, caplog, reply, message):
    url, requests = serve(reply)
    assert message in refusal(url)
    assert len(requests) == 1
    assert not caplog.records


def test_credentials_go_over_verified_tls(serve, credentials, tmp_path, monkeypatch):
    certificate = certificate_for("IP:127.0.0.1", tmp_path)
    url, requests = serve(OK, certificate=certificate)
    assert "certificate is not trusted (self" in refusal(url)
    assert not requests
    monkeypatch.setenv(CA_FILE, str(certificate))
    assert "no such index" in refusal(url)
    assert base64.b64decode(requests[0][2]["authorization"].removeprefix("Basic ")).decode() == f"reader:{SECRET}"


def test_a_certificate_for_another_host_is_refused(serve, tmp_path, monkeypatch):
    certificate = certificate_for("DNS:other.invalid", tmp_path)
    monkeypatch.setenv(CA_FILE, str(certificate))
    assert "certificate is not trusted" in refusal(serve(certificate=certificate)[0])


def test_a_path_before_the_name_is_kept(serve):
    url, requests = serve(OK)
    refusal(url.replace("/wiki", "/search/wiki/"))
    assert requests[0][1].startswith("/search/wiki?")
    assert "authorization" not in requests[0][2]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        (f"https://reader:{SECRET}@host.invalid/wiki", "must not hold credentials"),
        (f"https://reader:{SECRET}/#@host.invalid/wiki", "must not hold credentials"),
        (f"https://reader:{SECRET}/wiki", "looks like"),
        (f"https://host.invalid/wiki?password={SECRET}", "looks like"),
        *((f"https://host.invalid/{name}", "looks like") for name in ["", "*", "a,b", "_all", "Wiki", ".kibana"]),
        ("http://host.invalid/wiki", "clear text"),
        ("http://127.0.0.1.invalid/wiki", "clear text"),
        ("http://192.0.2.1/wiki", "clear text"),
    ],
)
def test_urls_that_are_refused(offline, credentials, url, message):
    assert message in refusal(url)


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "[::1]"])
def test_loopback_may_have_credentials_without_tls(offline, credentials, host):
    assert connect(f"http://{host}:9200/wiki")[1] == "wiki"


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [(PASSWORD, SECRET, f"{USER} is not set"), (CA_FILE, "absent.pem", "PEM"), (CA_FILE, __file__, "PEM")],
    ids=["no user", "no file", "no certificate"],
)
def test_a_faulty_environment(offline, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)
    assert message in refusal("https://host.invalid/wiki")
