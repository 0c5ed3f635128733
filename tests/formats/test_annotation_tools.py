"""Reading what Label Studio and doccano export, and writing what they import."""

import json
import re
from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from fairseq_setie import Argument, Object, Record, SetieError, formats

TEXT = "Mira left Oslo"
MIRA, OSLO = 'mention="Mira"[0:4]', 'mention="Oslo"[10:14]'
TOOLS = "label-studio", "doccano"


@pytest.fixture
def read(tmp_path):
    def read(format, *items, **options):
        (tmp_path / "in").write_text(json.dumps(items), encoding="utf-8")
        return list(formats.read(tmp_path / "in", format, **options))

    return read


@pytest.fixture
def written(tmp_path):
    def written(format, *records):
        formats.write(records, tmp_path / "out", format)
        content = (tmp_path / "out").read_text(encoding="utf-8")
        return json.loads(content) if format == "label-studio" else [*map(json.loads, content.splitlines())]

    return written


def shown(record):
    return [str(item) for item in record.objects]


def region(id, start, end, *labels, **value):
    return {"id": id, "type": "labels", "to_name": "text", "value": dict(value, start=start, end=end, labels=labels)}


def arrow(direction="right", **more):
    return {"type": "relation", "from_id": "a", "to_id": "b", "direction": direction, **more}


def task(*results, text=TEXT):
    return {"id": 7, "data": {"text": text}, "annotations": [{"result": results}]}


BOTH = region("a", 0, 4, "PER"), region("b", 10, 14, "LOC")
ONWARD, BACK = (
    'left(head:PER="Mira"[0:4], tail:LOC="Oslo"[10:14])',
    'left(head:LOC="Oslo"[10:14], tail:PER="Mira"[0:4])',
)


@pytest.mark.parametrize(("direction", "expected"), [("right", [ONWARD]), ("left", [BACK]), ("bi", [ONWARD, BACK])])
def test_an_arrow_points_from_head_to_tail(read, direction, expected):
    [record] = read("label-studio", task(arrow(direction, labels=["left"]), *BOTH))
    assert (record.id, shown(record)) == ("7", [f"PER({MIRA})", f"LOC({OSLO})", *expected])


def test_each_label_is_an_object(read):
    [record] = read("label-studio", task(region("a", 0, 4, "PER", "STAR"), BOTH[1], arrow(labels=["left", "saw"])))
    assert [item.label for item in record.objects] == ["PER", "STAR", "LOC", "left", "saw"]


@pytest.mark.parametrize("labels", [{}, {"labels": []}])
def test_an_unlabelled_relation_is_kept_and_counted(read, caplog, labels):
    [record] = read("label-studio", task(*BOTH, arrow(**labels)))
    assert record.objects[-1].label == "relation"
    assert "relations without a label, which were given the label 'relation': 1" in caplog.text


def test_other_results_and_idle_regions_are_counted(read, caplog):
    choice = {"id": "a", "type": "choices", "value": {"start": 0, "end": 4, "choices": ["Sure"]}}
    [record] = read("label-studio", task(choice, BOTH[0], region("b", 5, 9), region("c", 10, 14, "role:aspect")))
    assert shown(record) == [f"PER({MIRA})"]
    assert "neither labels nor relations: 1 (the first: record 7, choices)" in caplog.text
    assert "no entity's label and no relation: 2" in caplog.text


@pytest.mark.parametrize(
    ("first", "second", "label"),
    [
        ({}, {}, "second"),
        ({"updated_at": "2024-05-02T08:00:00Z"}, {"updated_at": "2024-05-01T09:00:00Z"}, "first"),
        ({"ground_truth": True}, {"updated_at": "2024-05-01T09:00:00Z"}, "first"),
        ({}, {"was_cancelled": True, "ground_truth": True}, "first"),
    ],
)
def test_one_of_several_annotations_is_read(read, caplog, first, second, label):
    both = [first | {"result": [region("a", 0, 4, "first")]}, second | {"result": [region("a", 0, 4, "second")]}]
    [record] = read("label-studio", task() | {"annotations": both})
    assert shown(record) == [f"{label}({MIRA})"]
    assert ("tasks with several annotations" in caplog.text) == ("was_cancelled" not in second)


def test_a_task_that_is_not_done_is_no_empty_record(read, caplog):
    unreviewed = task() | {"id": 8, "annotations": [], "predictions": [{"result": BOTH}]}
    cancelled = task() | {"id": 9, "annotations": [{"result": BOTH, "was_cancelled": True}]}
    tasks = task(), unreviewed, cancelled
    assert read("label-studio", *tasks) == [Record("7", TEXT)]
    assert "no annotation or only cancelled ones: 2 (the first: record 8)" in caplog.text
    assert read("label-studio", *tasks, unannotated=True) == [Record(id, TEXT) for id in "789"]


@pytest.mark.parametrize(("start", "recorded"), [(2, "Mira\\nBo"), (3, "Mira\\nBo"), (3, "Mira\nBo"), (2, "MiraBo")])
def test_label_studio_offsets_after_an_emoji(read, start, recorded):
    [record] = read("label-studio", task(region("a", start, start + 7, "PER", text=recorded), text="😀 Mira\nBo left"))
    assert record.objects[0].arguments[0].spans == ((2, 9),)


def test_the_text_of_a_task(read):
    def with_data(**data):
        return task(BOTH[0]) | {"data": data}

    assert read("label-studio", with_data(id="x", review=TEXT, stars=2))[0].meta == {"stars": 2}
    [record] = read("label-studio", with_data(id=3, shop="A", review=TEXT), column="review")
    assert (record.id, record.text, record.meta) == ("3", TEXT, {"shop": "A"})
    with pytest.raises(SetieError, match=r"which field .* is the text: 'shop', 'review'\? .* --column"):
        read("label-studio", with_data(shop="A", review=TEXT))


SPANS = [
    {"id": 4, "start_offset": 0, "end_offset": 4, "label": "PER"},
    {"id": 9, "start_offset": 10, "end_offset": 14, "label": "LOC"},
]
LINKS = [{"id": 1, "from_id": 9, "to_id": 4, "type": "left"}]


def test_doccano_with_relations(read):
    [record] = read("doccano", {"id": 3, "text": TEXT, "entities": SPANS, "relations": LINKS, "Comments": [], "n": 1})
    assert (record.id, record.meta, shown(record)) == ("3", {"n": 1}, [f"PER({MIRA})", f"LOC({OSLO})", BACK])


@pytest.mark.parametrize(("text", "spans"), [("text", "label"), ("data", "label"), ("text", "labels")])
def test_doccano_without_relations(read, caplog, text, spans):
    [record] = read("doccano", {text: TEXT, spans: [[0, 4, "PER"]], "relations": LINKS, "meta": {"n": 1}})
    assert (record.meta, shown(record)) == ({"n": 1}, [f"PER({MIRA})"])
    assert "relations left out" in caplog.text


@pytest.mark.parametrize(
    ("start", "is_usual"), [(9, True), (7, False), (6, False)], ids=["utf16", "chars", "graphemes"]
)
def test_doccano_offsets_after_an_emoji(read, caplog, start, is_usual):
    [record] = read("doccano", {"text": "👍🏽 ask Miranda today", "label": [[start, start + 7, "PER"]]})
    assert record.objects[0].arguments[0].text == "Miranda"
    assert ("not as UTF-16 units" in caplog.text) != is_usual


@pytest.mark.parametrize(
    ("format", "item", "message"),
    [
        ("label-studio", {"text": TEXT, "label": [], "annotator": 1}, "as JSON, not as JSON-MIN"),
        ("label-studio", task(BOTH[0], arrow()), "a relation's tail is 'b', and no span of this text has that id"),
        ("label-studio", task() | {"data": {"text": None, "shop": "A"}}, "'text' must be a string, not None"),
        ("label-studio", task(*BOTH, arrow("up")), "must be right, left or bi"),
        ("label-studio", task(region("a", 2, 6, "PER", text="Mira")), "the offsets of 'Mira' cover 'ra l'"),
        ("label-studio", task(BOTH[0] | {"type": "hypertextlabels"}), "only <Labels> on a <Text>"),
        ("doccano", {"text": TEXT, "label": ["positive"]}, "is this a sequence labelling project?"),
        ("doccano", {"text": TEXT}, "there is no list of spans"),
        ("doccano", {"text": TEXT, "label": [], "entities": SPANS}, "under both 'entities' and 'label'"),
        ("doccano", {"text": "é", "label": [[0, 4, "PER"]]}, "the span [0, 4] is empty or outside"),
        ("doccano", {"text": TEXT, "entities": SPANS[:1], "relations": LINKS}, "a relation's head is 9"),
    ],
)
def test_faults(read, format, item, message):
    with pytest.raises(SetieError, match=rf"in:1: item 1: .*{re.escape(message)}"):
        read(format, item)


def predicted():
    text = "😀 cold soup"
    ends = Argument.at(text, "aspect", [(7, 11)]), Argument.at(text, "opinion", [(2, 6)])
    return Record(
        "x", text, (Object("relation", "NEG", ends, 0.75), Object("relation", "NEU", ends, 0.25)), meta={"n": 1}
    )


def test_label_studio_gets_a_prediction_with_one_arrow_for_a_pair(written):
    [task] = written("label-studio", predicted())
    [prediction] = task["predictions"]
    soup, cold, arrow = prediction["result"]
    assert (task["data"], prediction["score"]) == ({"id": "x", "text": "😀 cold soup", "n": 1}, 0.5)
    assert (soup["type"], soup["from_name"], soup["to_name"]) == ("labels", "label", "text")
    assert soup["value"] == {"start": 7, "end": 11, "text": "soup", "labels": ["role:aspect"]}
    ends = {"from_id": soup["id"], "to_id": cold["id"], "direction": "right"}
    assert arrow == {"type": "relation", **ends, "labels": ["NEG", "NEU"], "score": 0.75}


def test_doccano_gets_utf16_offsets(written):
    [line] = written("doccano", predicted())
    assert [(each["id"], each["start_offset"], each["end_offset"]) for each in line["entities"]] == [
        (0, 8, 12),
        (1, 3, 7),
    ]
    assert line["relations"][1] == {"id": 1, "from_id": 0, "to_id": 1, "type": "NEU", "score": 0.25}


@pytest.mark.parametrize("format", TOOLS)
def test_what_a_tool_cannot_hold_is_counted(written, caplog, format):
    mira, apart = Argument.at(TEXT, "who", [(0, 4)], "PER"), Argument.at(TEXT, "mention", [(0, 4), (10, 14)])
    lost = (
        Object("event", "Go", (mira,)),
        Object("entity", "X", (apart,)),
        Object("relation", "r", (mira, Argument("to"))),
    )
    [item] = written(format, Record("x", TEXT, (*lost, Object("relation", "r", (mira, mira)))))
    assert len(item["entities"] + item["relations"] if format == "doccano" else item["predictions"][0]["result"]) == 2
    assert re.search(r"objects left out, .*: 3 \(the first: record x\)", caplog.text)
    assert re.search(r"roles left out, .*: 2", caplog.text)


@pytest.mark.parametrize("format", TOOLS)
def test_no_records_are_a_valid_file(written, format):
    assert written(format) == []


WORDS = "soup", "Åsa", "😀", "👍🏽", "汤", "cafe\u0301", "नमस्ते", '"x"', "a\\nb", "<b>", "\u2028y", "=1"
METAS = None, {"shop": "A"}, {"text": "t", "id": 5}, {"meta": 1}, [1], "note", {"entities": []}


def random_record(random, id):
    text = "".join(
        random.choice(WORDS) + random.choice([" ", "", "\n", "\r\n", "  "]) for _ in range(random.randint(1, 9))
    )
    solid = [index for index, character in enumerate(text) if not character.isspace()]
    ends = (sorted(random.choices(solid, k=2)) for _ in range(random.randint(0, 5)))
    spans = sorted({(first, last + 1) for first, last in ends})
    types = {(span, random.choice(["PER", "a b", "地"])) for span in spans * 2}

    def score():
        return random.choice([None, 0.0, random.random()])

    objects = [Object("entity", type, (Argument.at(text, "mention", [span]),), score()) for span, type in sorted(types)]
    for _ in range(random.randint(0, 4) if spans else 0):
        (head, head_type), (tail, tail_type) = random.choices(sorted(types), k=2)
        typed = Argument.at(text, "head", [head], head_type), Argument.at(text, "tail", [tail], tail_type)
        bare = Argument.at(text, "aspect", [head]), Argument.at(text, "opinion", [tail])
        if (arguments := random.choice([typed, bare])) not in [item.arguments for item in objects]:
            shared = score()
            objects += [
                Object("relation", label, arguments, shared) for label in ("r", "org:s")[: random.randint(1, 2)]
            ]
    random.shuffle(objects)
    return Record(id, text, tuple(objects), meta=random.choice(METAS))


@pytest.mark.parametrize("format", TOOLS)
@pytest.mark.parametrize("seed", range(5))
def test_records_survive_a_round_trip(tmp_path, format, seed):
    random = Random(seed)
    records = [random_record(random, f"r{number}") for number in range(200)]
    formats.write(records, tmp_path / "out", format)
    for before, after in zip(records, formats.read(tmp_path / "out", format), strict=True):
        assert replace(after, objects=Counter(after.objects)) == replace(before, objects=Counter(before.objects))
