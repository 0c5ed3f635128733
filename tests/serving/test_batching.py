import json
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest


@pytest.fixture
def queued():
    """Holds the model at the first request until all wait in order. Returns a function that gives their answers.

    A request is a list of texts, or its JSON fields.
    """

    def send(client, *requests):
        client.model.gate.clear()
        futures = []
        for request in requests:
            fields = request if isinstance(request, dict) else {"texts": request}
            futures.append(pool.submit(client.request, "POST", "/extract", json=fields))
            client.wait_for_queue(len(futures))

        def answers():
            client.model.gate.set()
            return [future.result() for future in futures]

        return answers

    with ThreadPoolExecutor(8) as pool:
        yield send


def texts_of(answer):
    return [(record["id"], record["text"]) for record in answer.json()["records"]]


def test_waiting_requests_share_a_batch_and_each_gets_its_own_records(serve, queued):
    client = serve()
    answers = queued(client, ["first"], ["a", "b"], ["c"])()
    assert client.model.batches == [["first"], ["a", "b", "c"]]
    assert list(map(texts_of, answers)) == [[("1", "first")], [("1", "a"), ("2", "b")], [("1", "c")]]


def test_a_threshold_holds_for_its_request_only(serve, queued):
    client, text = serve(), "Ana runs the cafe"
    _, *answers = queued(client, ["first"], *({"texts": [text], "threshold": each} for each in (0, 0.99, 0)))()
    low, high, low_again = (len(answer.json()["records"][0]["objects"]) for answer in answers)
    assert low == low_again > high
    assert client.model.batches[1:] == [[text, text], [text]]


def test_a_large_request_does_not_hold_up_small_ones(serve, queued):
    client = serve(batch_characters=2)
    large, *_ = queued(client, list("abcdef"), ["x"], ["y"], ["z"])()
    assert list(map("".join, client.model.batches)) == ["ab", "xy", "zc", "de", "f"]
    assert texts_of(large) == list(zip("123456", "abcdef", strict=True))


def test_a_request_that_fails_the_model_fails_alone_and_is_not_logged(serve, queued, caplog):
    client = serve()
    answers = queued(client, ["first"], ["a"], ["b", "poison"], ["refused"], ["c"])()
    assert client.model.batches[1] == ["a", "b", "poison", "refused", "c"]
    assert [answer.status_code for answer in answers] == [200, 200, 500, 422, 200]
    assert [texts_of(answers[1]), texts_of(answers[4])] == [[("1", "a")], [("1", "c")]]
    assert answers[3].json() == {"detail": "this text cannot be used"}
    assert "KeyError" in caplog.text
    assert "poison" not in caplog.text + answers[2].text


def test_a_full_queue_gives_503_until_there_is_room(serve, queued):
    client = serve(queue=2)
    answers = queued(client, ["a"], ["b"])
    refused, health = client.extract("c"), client.request("GET", "/health")
    assert [answer.status_code for answer in answers()] == [200, 200]
    assert (refused.status_code, refused.headers["Retry-After"], health.status_code) == (503, "1", 200)
    assert client.extract("c").status_code == 200


@pytest.mark.parametrize("running", ["a", "poison"])
def test_the_work_of_a_client_that_left_is_dropped(serve, running):
    client = serve(batch_characters=1)
    client.model.gate.clear()
    connection = HTTPConnection(*client.address)
    connection.request("POST", "/extract", json.dumps({"texts": [running, "b"]}))
    client.wait_for_queue(1)
    connection.close()
    client.wait_for_queue(0)
    client.model.gate.set()
    assert texts_of(client.extract("c")) == [("1", "c")]
    assert client.model.batches == [[running], ["c"]]
