import json

import pytest

from fairseq_setie import Record, SetieError, formats

TEXT = "Mira\nleft Oslo"
MIRA, OSLO = {"start": 0, "end": 4, "label": "PER"}, {"start": 10, "end": 14, "label": "LOC", "text": "Oslo"}


@pytest.fixture
def read(tmp_path):
    def read(*tasks, **options):
        (tmp_path / "in").write_text("".join(json.dumps({"text": TEXT} | task) + "\n" for task in tasks))
        return list(formats.read(tmp_path / "in", "prodigy", **options))

    return read


def tokens(*spans):
    return {"tokens": [{"start": start, "end": end} for start, end in spans]}


def test_spans_and_relations(read, caplog):
    link = {"head_span": {"start": 5, "end": 9, "label": None}, "child_span": OSLO, "label": "from", "color": "#fff"}
    [record] = read({"spans": [MIRA, OSLO], "relations": [link], "answer": "accept", "meta": {"n": 1}})
    assert [*map(str, record.objects)] == [
        'PER(mention="Mira"[0:4])',
        'LOC(mention="Oslo"[10:14])',
        'from(head="left"[5:9], tail:LOC="Oslo"[10:14])',
    ]
    assert (record.meta, caplog.messages) == ({"n": 1}, [])


def test_tokens_are_kept_if_they_are_words(read):
    words, pieces = read(tokens((0, 4), (4, 5), (5, 9), (10, 14), (0, 0)), tokens((0, 4), (3, 4)))
    assert (words.tokens, pieces.tokens) == (((0, 4), (5, 9), (10, 14)), None)


def test_only_what_is_accepted_is_read(read, caplog):
    tasks = {"spans": [MIRA], "answer": "reject"}, {"answer": "ignore"}, {"spans": [MIRA | {"answer": "reject"}]}
    assert read(*tasks) == [Record("3", TEXT)]
    assert "tasks left out, since they were rejected or ignored: 2" in caplog.text
    assert "spans and relations left out, since they were rejected or ignored: 1" in caplog.text
    assert read(*tasks, unannotated=True) == [Record(id, TEXT) for id in "123"]


def test_answers_that_may_mislead_are_counted(read, caplog):
    assert len(read({"spans": [MIRA], "_view_id": "ner"}, {"spans": [OSLO], "_is_binary": True, "accept": ["A"]})) == 2
    for warning in "some of a text's entities: 2", "each of which is a record: 1", "not read: 'accept' (1)":
        assert warning in caplog.text


@pytest.mark.parametrize(
    ("task", "message"),
    [({"answer": "yes"}, "must be accept, reject or ignore"), ({"spans": [OSLO | {"start": 11}]}, "cover 'slo'")],
)
def test_faults(read, task, message):
    with pytest.raises(SetieError, match=f"in:1: .*{message}"):
        read(task)
