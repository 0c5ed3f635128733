import json
import logging
import re
import threading

from fairseq_setie.plugin import progress


def log(handler, message, **extra):
    handler.handle(logging.makeLogRecord({"msg": message, **extra}))


def update(handler, number, loss):
    log(handler, json.dumps({"update": 0.5, "num_updates": str(number), "loss": loss}))


def test_the_time_left_follows_from_this_runs_own_updates(monkeypatch):
    handler, clock = progress.Progress(), [100.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    log(handler, "training", updates=1200)
    update(handler, 1001, "2.5")
    assert handler.line() == "training: update 1,001 of 1,200, loss 2.5"
    clock[0] += 38
    update(handler, 1020, "1.25")
    assert handler.line() == "training: update 1,020 of 1,200, loss 1.25, 06:00 left"


def test_lines_come_while_no_update_does(monkeypatch):
    lines, two = [], threading.Event()
    monkeypatch.setattr(progress, "INTERVAL", 0.01)
    monkeypatch.setattr(progress, "_LOGGERS", ["of this test"])
    monkeypatch.setattr("sys.stderr.write", lambda line: lines.append(line) or (len(lines) < 2 or two.set()))
    with progress.shown():
        assert two.wait(60)
    assert all(re.fullmatch(r"training: .*\n", line) for line in lines)
