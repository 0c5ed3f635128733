from types import SimpleNamespace

import pytest

from fairseq_setie.records import Argument, Object, Record

TEXT = "Ann met Bob in Rome"
ANN, MET, BOB, ROME = (Argument.at(TEXT, "part", [span]) for span in [(0, 3), (4, 7), (8, 11), (15, 19)])
HOSTILE = "</script></noscript><img src=x onerror=\"document.title='run'\"><!-- $title &amp; '"
MARKUP = Argument.at(HOSTILE, HOSTILE, [(3, 30)], HOSTILE)

GOLD = [
    Record("people", TEXT, (Object("entity", "Person", (ANN,)), Object("entity", "Person", (BOB,)))),
    Record("place", TEXT, (Object("entity", "Place", (ROME,)), Object("relation", "In", (BOB, ROME)))),
    Record("event", TEXT, (Object("event", "Meet", (MET, ANN, BOB)),)),
    Record(HOSTILE, HOSTILE, (Object("entity", HOSTILE, (MARKUP,), attributes={HOSTILE: HOSTILE}),)),
]
PREDICTED = [
    Record("people", TEXT, (Object("entity", "Person", (ANN,), 0.9), Object("entity", "Place", (BOB,), 0.4))),
    Record("place", TEXT, (Object("relation", "In", (ROME, BOB), 0.6),) * 2),
    Record("event", TEXT, (Object("event", "Meet", (MET, ANN, ROME), 0.8),)),
    GOLD[3],
]


@pytest.fixture
def hostile():
    return HOSTILE


@pytest.fixture
def sample():
    return SimpleNamespace(gold=GOLD, predicted=PREDICTED)


@pytest.fixture
def files(tmp_path, monkeypatch):
    """`gold` and `pred` in the working folder: the four records above, ten times."""
    monkeypatch.chdir(tmp_path)
    for name, records in {"gold": GOLD, "pred": PREDICTED}.items():
        (tmp_path / name).write_text("".join(f"{record.to_json()}\n" for record in records * 10))
