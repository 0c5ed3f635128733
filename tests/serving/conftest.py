import threading
import time
from contextlib import ExitStack

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from fairseq_setie import Extractor, SetieError
from fairseq_setie.serving.access import Access
from fairseq_setie.serving.app import create_app
from fairseq_setie.serving.limits import Limits
from fairseq_setie.serving.server import listen, server_for, url_of


class Gated:
    """An extractor that notes its batches, waits while `gate` is closed, and fails on two texts."""

    def __init__(self, extractor):
        self.extractor, self.config = extractor, extractor.config
        self.batches, self.gate = [], threading.Event()
        self.gate.set()

    def extract(self, records, threshold):
        self.batches.append(texts := [record.text for record in records])
        assert self.gate.wait(60)
        if "refused" in texts:
            raise SetieError("this text cannot be used")
        if "poison" in texts:
            raise KeyError(texts)
        return self.extractor.extract(records, threshold=threshold)


class Client:
    """Talks to one server, whose extractor is `model`."""

    def __init__(self, listener, model):
        self.url, self.address, self.model = url_of(listener), listener.getsockname(), model

    def request(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False  # no proxy
            return session.request(method, self.url + path, timeout=60, **options)

    def extract(self, *texts, **fields):
        return self.request("POST", "/extract", json={"texts": texts, **fields})

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.request("GET", "/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(sample.value for sample in samples if (sample.name, sample.labels) == (name, labels))

    def wait_for_queue(self, length):
        deadline = time.monotonic() + 60
        while self.metric("setie_queued_requests") != length or not self.model.batches:
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.fixture(scope="session")
def extractor(spans_model):
    return Extractor.load(spans_model, "cpu")


@pytest.fixture
def serve(extractor):
    """Starts a server in a thread, on a free port of loopback, and returns a `Client` for it."""

    def start(token=None, loopback=True, **limits):
        model, listener = Gated(extractor), stack.enter_context(listen("127.0.0.1", 0))
        server = server_for(create_app(model, Limits(**limits), Access(token, loopback)))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        stack.callback(thread.join, 60)
        stack.callback(setattr, server, "should_exit", True)
        stack.callback(model.gate.set)
        return Client(listener, model)

    with ExitStack() as stack:
        yield start
