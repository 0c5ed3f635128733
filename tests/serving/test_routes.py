import json
import socket
from http.client import HTTPConnection

import pytest

from fairseq_setie.serving import bodies
from fairseq_setie.serving.server import listen

TEXTS = "Ana runs the Café 😀 in Bergen.", "", "The soup\r\nwas \0 cold."


def test_the_answer_is_what_the_extractor_gives(serve, extractor):
    client = serve()
    usual, strict = (client.extract(*TEXTS, threshold=each).json()["records"] for each in (None, 0.99))
    assert usual == [record.to_dict() for record in extractor.extract(TEXTS)]
    assert strict == [record.to_dict() for record in extractor.extract(TEXTS, threshold=0.99)]
    assert usual != strict
    assert client.extract().json() == {"records": []}


def test_health_schema_and_metrics(serve):
    client = serve()
    assert [client.extract(*TEXTS).status_code, client.extract(1).status_code] == [200, 422]
    assert client.request("GET", "/health").json() == {"status": "ok"}
    assert client.request("GET", "/schema").json()["relations"] == {"in": ["head", "tail"], "runs": ["head", "tail"]}
    assert [client.metric("setie_requests_total", status=status) for status in ("200", "422")] == [1, 1]
    assert [client.metric(f"setie_{name}") for name in ("batch_texts_sum", "request_seconds_count")] == [3, 1]


def test_openapi_describes_the_request_the_limits_and_the_whole_answer(serve):
    client = serve(max_bytes=5000)
    route = client.request("GET", "/openapi.json").json()["paths"]["/extract"]["post"]
    (example,) = route["requestBody"]["content"]["application/json"]["schema"]["examples"]
    answer = client.request("POST", "/extract", json=example).json()
    assert answer["records"][0]["objects"]
    assert bodies.Records.model_validate(answer).model_dump(mode="json", exclude_unset=True) == answer
    assert "5,000 bytes" in route["responses"]["413"]["description"]


def test_a_body_is_read_as_shells_and_editors_send_it(serve):
    client, body = serve(), '{"texts": ["Café"]}\r\n'
    for encoding in "utf-8", "utf-8-sig", "utf-16":
        headers = {"Content-Type": "application/x-www-form-urlencoded"}  # curl's default
        answer = client.request("POST", "/extract", data=body.encode(encoding), headers=headers)
        assert answer.json()["records"][0]["text"] == "Café"


def test_a_malformed_request_gets_422_with_the_cause(serve):
    client = serve()
    for body, cause in {
        b"": "not JSON",
        b'{"texts": ["a"': "not JSON",
        b"[" * 100_000: "not JSON",
        b'{"texts": ["caf\xe9"]}': "not UTF-8",
        b'["a"]': "no JSON object",
        b'{"text": "a"}': "texts: field required",
        b'{"texts": "a"}': "texts: input should be a valid list",
        b'{"texts": ["a", null]}': "texts.1: input should be a valid string",
        b'{"texts": ["a", "\\ud83d"]}': "texts.1: it holds a lone surrogate",
        b'{"texts": [], "\\ud83d": 1}': "unicode",
        b'{"texts": [], "treshold": 0.5}': "treshold: extra inputs",
        b'{"texts": [], "threshold": 1}': "threshold: input should be less than 1",
        b'{"texts": [], "threshold": NaN}': "threshold: input should be",
        b'{"texts": [], "threshold": "0.5"}': "threshold: input should be a valid number",
    }.items():
        answer = client.request("POST", "/extract", data=body)
        assert answer.status_code == 422, body[:50]
        assert cause in answer.json()["detail"]
    assert client.model.batches == []


def test_a_request_past_a_limit_gets_413(serve):
    client, body = serve(max_bytes=40, max_texts=2), json.dumps({"texts": ["a", "b"]}).ljust(40).encode()
    assert client.request("POST", "/extract", data=body).status_code == 200
    for data in body + b" ", iter([body, b" "]):  # the second is chunked, and states no size
        answer = client.request("POST", "/extract", data=data)
        assert (answer.status_code, "at most 40 bytes" in answer.text) == (413, True)
    answer = client.extract("a", "b", "c")
    assert (answer.status_code, "at most 2 texts" in answer.text) == (413, True)


@pytest.mark.parametrize(("size", "status"), [(10**12, 413), (20, 408)])
def test_a_body_that_does_not_come_is_not_waited_for(serve, size, status):
    connection = HTTPConnection(*serve(upload_seconds=0.1).address, timeout=60)
    connection.request("POST", "/extract", b"{", {"Content-Length": str(size)})
    assert connection.getresponse().status == status
    connection.close()


def test_a_token_guards_all_but_health_and_the_descriptions(serve):
    client = serve(token="secret")

    def status(route, authorization):
        return client.request(*route.split(), json={"texts": []}, headers={"Authorization": authorization}).status_code

    for route in "POST /extract", "POST /draw", "GET /schema", "GET /metrics":
        assert {status(route, each) for each in (None, "secret", "Bearer secre", "Bearer é", "Basic secret")} == {401}
        assert status(route, "Bearer secret") == 200
    assert {status(f"GET {path}", None) for path in ("/health", "/", "/openapi.json")} == {200}


@pytest.mark.parametrize(
    ("settings", "headers", "status"),
    [
        ({}, {"Host": "localhost:8000"}, 200),
        ({}, {"Host": "[::1]:8000"}, 200),
        ({}, {"Host": "other.example"}, 403),
        ({}, {"Sec-Fetch-Site": "cross-site"}, 403),
        ({"loopback": False}, {"Host": "other.example"}, 200),
        ({"token": "secret"}, {"Host": "other.example", "Authorization": "Bearer secret"}, 200),
    ],
)
def test_without_a_token_another_sites_page_is_refused(serve, settings, headers, status):
    assert serve(**settings).request("POST", "/extract", json={"texts": []}, headers=headers).status_code == status


def test_answers_are_sent_without_delay():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
