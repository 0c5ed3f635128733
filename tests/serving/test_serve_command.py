import json
import os
import re
import socket
import subprocess
import sys
import time
from http.client import HTTPResponse

import pytest
from tiny import ROOT, config_for, reviews, untrained

from fairseq_setie import storage
from fairseq_setie.serving.server import listen


def wait_until_closed(address):
    for _ in range(1200):
        with socket.socket() as client:
            if client.connect_ex(address):
                return
        time.sleep(0.05)
    pytest.fail("the server still listens")


def test_it_listens_on_loopback_logs_no_text_and_finishes_a_request_after_sigterm(spans_model):
    command = [sys.executable, "-m", "fairseq_setie", "serve", spans_model, "--port", "0"]
    environment = os.environ | {"SETIE_TOKEN": "secret\r\n"}
    with subprocess.Popen(command, cwd=ROOT, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = re.search(r"at http://127\.0\.0\.1:(\d+), with a token$", process.stderr.readline())[1]
            address, body = ("127.0.0.1", int(port)), json.dumps({"texts": ["Ana is private"]}).encode()
            head = "POST /extract?private HTTP/1.1", "Host: localhost", "Authorization: Bearer secret"
            head += f"Content-Length: {len(body)}", "Expect: 100-continue", "\r\n"
            with socket.create_connection(address, timeout=60) as client:
                client.sendall("\r\n".join(head).encode())
                assert client.recv(1000).startswith(b"HTTP/1.1 100")  # so the request is accepted
                process.terminate()
                wait_until_closed(address)
                client.sendall(body)
                (answer := HTTPResponse(client)).begin()
                assert json.load(answer)["records"][0]["objects"]
            assert (process.wait(60), process.stderr.read()) == (0, "")
        finally:
            process.kill()


def test_a_port_in_use_is_named(setie):
    with listen("127.0.0.1", 0) as taken:
        status, _, message = setie("serve", "MODEL", "--port", taken.getsockname()[1])
    assert (status, "give another --host or --port" in message) == (1, True)


def test_an_empty_token_does_not_leave_the_server_open(setie, monkeypatch):
    monkeypatch.setenv("SETIE_TOKEN", "")
    status, _, message = setie("serve", "MODEL", "--port", 0)
    assert (status, "SETIE_TOKEN must be" in message) == (1, True)


def test_a_model_that_reads_context_needs_an_index(setie, bart, tmp_path):
    config = config_for(reviews(), bart, context=40)
    storage.Stored(config, untrained(config, bart).state_dict()).save(tmp_path / "model")
    status, _, message = setie("serve", tmp_path / "model", "--port", 0)
    assert (status, "needs an --index" in message) == (1, True)
