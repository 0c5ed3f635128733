"""Every reader of lines or JSON: small inputs and their records, the ways to save them, and their faults."""

import gzip
import json
import re
import subprocess
import sys
import tracemalloc

import pytest

from fairseq_setie import formats
from fairseq_setie.errors import SetieError

TOKENS = ["Ada", "Lovelace", "met", "Babbage", "."]
TEXT = " ".join(TOKENS)
ADA, MET, BABBAGE = '"Ada Lovelace"[0:12]', '"met"[13:16]', '"Babbage"[17:24]'
PEOPLE = [f"Per(mention={ADA})", f"Per(mention={BABBAGE})"]
KNOWS = f"Knows(head:Per={ADA}, tail:Per={BABBAGE})"
MEETING = f"Meet(trigger={MET}, Who={ADA})"
LIKED = f"POS(aspect={ADA}, opinion={MET})"

ADA_UIE = {"type": "Per", "offset": [0, 1], "text": "Ada Lovelace"}
MET_UIE = {"type": "Meet", "offset": [2], "text": "met"}
BABBAGE_UIE = {"type": "Per", "offset": [3], "text": "Babbage"}
ITEMS = {
    "jsonl": {
        "text": TEXT,
        "objects": [{"kind": "entity", "label": "Per", "arguments": [{"role": "mention", "spans": [[0, 12]]}]}],
    },
    "bartabsa": {
        "words": TOKENS,
        "aspects": [{"index": 0, "from": 0, "to": 2, "polarity": "POS", "term": TOKENS[:2]}],
        "opinions": [{"index": 0, "from": 2, "to": 3, "term": ["met"]}],
    },
    "spert": {
        "tokens": TOKENS,
        "entities": [{"type": "Per", "start": 0, "end": 2}, {"type": "Per", "start": 3, "end": 4}],
        "relations": [{"type": "Knows", "head": 0, "tail": 1}],
    },
    "dygie": {
        "sentences": [TOKENS],
        "ner": [[[0, 1, "Per"], [3, 3, "Per", 7.5, 0.9]]],
        "relations": [[[0, 1, 3, 3, "Knows"]]],
        "events": [[[[2, "Meet"], [0, 1, "Who"]]]],
    },
    "casrel": {"text": TEXT, "triple_list": [["Lovelace", "has met", "Babbage"]]},
    "docred": {
        "sents": [TOKENS[:3], TOKENS[3:]],
        "vertexSet": [
            [{"sent_id": 0, "pos": [0, 2], "type": "Per"}],
            [{"sent_id": 1, "pos": [0, 1], "type": "Per"}],
        ],
        "labels": [{"h": 0, "t": 1, "r": "Knows"}],
    },
    "rebel": {
        "text": TEXT,
        "entities": [{"surfaceform": "Babbage", "boundaries": [17, 24]}],
        "triples": [
            {
                "subject": {"surfaceform": "Ada Lovelace", "boundaries": [0, 12]},
                "predicate": {"surfaceform": "knows", "uri": "P1", "boundaries": None},
                "object": {"surfaceform": "Babbage", "boundaries": None},
            }
        ],
    },
    "uie": {
        "tokens": TOKENS,
        "entity": [ADA_UIE, BABBAGE_UIE],
        "relation": [{"type": "Knows", "args": [ADA_UIE, BABBAGE_UIE]}],
        "event": [MET_UIE | {"args": [ADA_UIE | {"type": "Who"}]}],
    },
    "genia": {
        "tokens": TOKENS,
        "entity_mentions": [{"start": 0, "end": 2, "entity_type": "Per", "text": "Ada Lovelace"}],
    },
}
LINES = {format: json.dumps(item) for format, item in ITEMS.items()} | {
    "aste": f"{TEXT}####[([0, 1], [2], 'POS')]",
    "aste-v1": f"{TEXT}####Ada=T-POS Lovelace=T-POS met=O Babbage=O .=O####Ada=O Lovelace=O met=S Babbage=O .=O",
}
EXPECTED = {
    "jsonl": PEOPLE[:1],
    "aste": [LIKED],
    "aste-v1": [LIKED],
    "bartabsa": [LIKED],
    "spert": [*PEOPLE, KNOWS],
    "dygie": [*PEOPLE, KNOWS, MEETING],
    "casrel": ['has met(head="Lovelace", tail="Babbage")'],
    "docred": [KNOWS],
    "rebel": [f'knows(head={ADA}, tail="Babbage")'],
    "uie": [*PEOPLE, KNOWS, MEETING],
    "genia": PEOPLE[:1],
}


@pytest.fixture
def read(tmp_path):
    def read(format, content, name="in"):
        """`content` is a file's bytes or text, or the fields that differ from the format's usual item."""
        if isinstance(content, dict):
            content = json.dumps(ITEMS[format] | content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(formats.read(tmp_path / name, format))

    return read


def shown(record):
    return [str(item) for item in record.objects]


@pytest.mark.parametrize("format", LINES)
def test_usual_line_however_it_is_saved(read, format):
    line = LINES[format]
    records = read(format, f"{line}\n{line}\n")
    assert [(record.text, shown(record)) for record in records] == [(TEXT, EXPECTED[format])] * 2
    assert (records[0].tokens is None) == (format in ("jsonl", "casrel", "rebel"))
    assert read(format, f"\ufeff\r\n{line} \r\n\r\n{line}") == records
    assert read(format, gzip.compress(f"{line}\n{line}".encode()), "in.gz") == records
    assert read(format, "\n") == []


@pytest.mark.parametrize("format", ITEMS)
def test_arrays_and_extra_fields(read, format):
    records = read(format, f"{LINES[format]}\n" * 2)
    for indent in (None, 2):
        assert read(format, "\n" + json.dumps([ITEMS[format] | {"note": "😀"}] * 2, indent=indent)) == records
    assert read(format, "[ ]\n") == []


@pytest.mark.parametrize(
    ("format", "content", "expected"),
    [
        ("aste", "a b c d####[([0, 2], (3, 3), 'POS')]", ['POS(aspect="a b c"[0:5], opinion="d"[6:7])']),
        ("aste", "a b c d####[([0, 1, 3], [2], 'POS')]", ['POS(aspect="a b d"[0:3,6:7], opinion="c"[4:5])']),
        ("aste", "a####[([], [0], 'POS')]", ['POS(aspect=null, opinion="a"[0:1])']),
        ("aste", "a####[([-1], [-1, -1], 'NEG')]", ["NEG(aspect=null, opinion=null)"]),
        ("aste", "汤 凉####[([0], [1], '负', 'food')]####shop", ['负(aspect="汤"[0:1], opinion="凉"[2:3])']),
        ("aste", 'a b\t[[[0], [1], "POS"]]\t7', ['POS(aspect="a"[0:1], opinion="b"[2:3])']),
        ("aste", "a b#### #### ####[([0], [1], 'POS')]", ['POS(aspect="a"[0:1], opinion="b"[2:3])']),
        ("aste", "#### #####[([0], [1], 'POS')]", ['POS(aspect="####"[0:4], opinion="#"[5:6])']),
        (
            "aste",
            "a####[([0], [0], 'POS'), ([0], [0], 'POS')]",
            ['POS(aspect="a"[0:1], opinion="a"[0:1])'] * 2,
        ),
        ("aste", "a####[]", []),
        (
            "aste-v1",
            "# = c #!#####=TT-NEG ==O c=T-POS #!=TT-NEG#####=O ==SS c=O #!=O",
            ['NEG(aspect="#"[0:1], opinion="="[2:3])', 'NEG(aspect="#!"[6:8], opinion="="[2:3])'],
        ),
        ("aste-v1", "a #####a=T-POS #=O####a=O #=S", ['POS(aspect="a"[0:1], opinion="#"[2:3])']),
        (
            "bartabsa",
            {"opinions": [{"from": -1, "to": -1, "term": []}]},
            [f"POS(aspect={ADA}, opinion=null)"],
        ),
        ("spert", {"relations": None}, PEOPLE),
        ("dygie", {"ner": [], "events": None}, [f"Knows(head={ADA}, tail={BABBAGE})"]),
        (
            "dygie",
            json.dumps({"sentence": TOKENS, "s_start": 9, "event": [[[11, 11, "Meet"], [9, 10, "Who"]]]}),
            [MEETING],
        ),
        ("casrel", {"triple_list": [["", "r", " Ada "]]}, ['r(head=null, tail="Ada")']),
        ("docred", {"labels": None}, []),
        (
            "uie",
            {"entity": [{"type": "X", "offset": [0, 2], "text": "Ada met"}], "relation": [], "event": []},
            ['X(mention="Ada met"[0:3,13:16])'],
        ),
        (
            "uie",
            {
                "entity": [{"type": "X", "offset": [1, 3], "text": "Lovelace met Babbage"}],
                "relation": [],
                "event": [],
            },
            ['X(mention="Lovelace met Babbage"[4:24])'],
        ),
        (
            "uie",
            json.dumps({"tokens": ["北", "京"], "entity": [{"type": "地", "offset": [0, 1], "text": "北京"}]}),
            ['地(mention="北 京"[0:3])'],
        ),
        (
            "uie",
            {
                "entity": [],
                "event": [],
                "relation": [{"type": "POS", "args": [MET_UIE | {"type": "opinion"}, ADA_UIE | {"type": "aspect"}]}],
            },
            [LIKED],
        ),
    ],
)
def test_dialects(read, format, content, expected):
    assert [shown(record) for record in read(format, content)] == [expected]


@pytest.mark.parametrize(
    ("format", "fields", "id"),
    [
        ("jsonl", {"id": None}, "1"),
        ("casrel", {"id": "x"}, "x"),
        ("spert", {"orig_id": 0}, "0"),
        ("dygie", {"doc_key": "x"}, "x-0"),
        ("docred", {"title": "x"}, "x"),
        ("rebel", {"docid": "x"}, "x"),
        ("uie", {"text_id": "x"}, "x"),
        ("genia", {"sent_id": "x"}, "x"),
    ],
)
def test_ids(read, format, fields, id):
    assert read(format, fields)[0].id == id


@pytest.mark.parametrize("format", ITEMS)
def test_fields_that_are_not_read_are_named_once(read, format, caplog):
    read(format, {"entities": None} if format == "rebel" else {"empty": []})
    assert not caplog.text
    read(format, f"{json.dumps(ITEMS[format] | {'answers': [[0, 3]]})}\n" * 3)
    [message] = caplog.messages
    assert "in: fields that are not read: " in message and "'answers' (3)" in message


def entity_at(label="X", **argument):
    return {"objects": [{"kind": "entity", "label": label, "arguments": [{"role": "mention", **argument}]}]}


@pytest.mark.parametrize(
    ("format", "content", "names"),
    [
        ("jsonl", {"objects": [ITEMS["jsonl"]["objects"][0] | {"topic": "a"}] * 2}, "'objects.topic' (2);"),
        ("jsonl", entity_at(offsets=[0, 3]), "'objects.arguments.offsets' (1);"),
        ("jsonl", entity_at(spans=[[0, 3]], start=0, end=1), "'objects.arguments.start' (1), 'objects.arguments.end'"),
        ("jsonl", entity_at(text="Ada", mentions=[[0, 3]]), "'objects.arguments.mentions' (1);"),
        ("dygie", {"relation": [[[0, 1, 3, 3, "Knows"]]]}, "'relation' (1);"),
        ("uie", {"event": [MET_UIE | {"args": [ADA_UIE | {"negated": False}]}]}, "'event.args.negated' (1);"),
        ("docred", {"vertexSet": [[{"sent_id": 0, "pos": [0, 1], "kb": "Q1"}]] * 2}, "'vertexSet.kb' (2);"),
    ],
)
def test_fields_within_are_named_too(read, format, content, names, caplog):
    read(format, content)
    assert f"not read: {names}" in caplog.text


def test_start_and_end_are_a_span(read, caplog):
    assert shown(read("jsonl", entity_at(start=0, end=12))[0]) == [f"X(mention={ADA})"]
    assert shown(read("jsonl", entity_at(start=None, end=None, text="Ada"))[0]) == ['X(mention="Ada")']
    assert not caplog.text
    with pytest.raises(SetieError, match="'start' and 'end' must both be whole numbers"):
        read("jsonl", entity_at(start=0))
    with pytest.raises(SetieError, match=re.escape("the offsets [[0, 2]] cover 'Ad', not 'Ada'")):
        read("jsonl", entity_at(start=0, end=2, text="Ada"))


@pytest.mark.parametrize(
    ("format", "content", "expected", "counted"),
    [
        ("jsonl", entity_at(spans=[[12, 17]]), f"X(mention={MET})", "arguments whose"),
        ("jsonl", entity_at(spans=[[12, 17]], text="met"), f"X(mention={MET})", "arguments whose"),
        ("jsonl", entity_at(spans=[[0, 4], [12, 13], [16, 24]]), 'X(mention="Ada Babbage"[0:3,17:24])', "arguments"),
        ("jsonl", entity_at(text="Ada\xa0"), 'X(mention="Ada")', "arguments whose"),
        ("jsonl", entity_at(spans=[[3, 4]]), 'X(mention=" "[3:4])', "arguments of white space alone"),
        ("jsonl", entity_at("X ", text="Ada"), 'X(mention="Ada")', "labels, roles and types"),
        ("jsonl", entity_at(role=" who"), "X(who=null)", "labels, roles and types"),
        ("jsonl", entity_at(type="Per\t"), "X(mention:Per=null)", "labels, roles and types"),
        ("aste", "a####[([0], [], 'POS ')]", 'POS(aspect="a"[0:1], opinion=null)', "labels"),
        ("conll", "a\tB-X\n \tI-X", 'X(mention="a"[0:1])', "arguments whose"),
    ],
)
def test_outer_white_space_is_trimmed_and_counted(read, format, content, expected, counted, caplog):
    assert shown(read(format, content)[0]) == [expected]
    [message] = caplog.messages
    assert re.search(rf"in: {counted}.*: 1 \(the first: record 1\)", message)


def test_mentions_are_trimmed(read):
    [record] = read("jsonl", entity_at(spans=[[0, 3]], mentions=[[3, 13]]))
    assert record.objects[0].arguments[0].mentions == ((4, 12),)


def test_a_stored_record_opens_as_it_was_stored():
    fields = {"text": TEXT, "meta": json.loads("[" * 200 + "]" * 200)} | entity_at("X ", spans=[[0, 4]])
    assert shown(formats.jsonl.parse(json.dumps(fields))) == ['X (mention="Ada "[0:4])']


PREDICTED = {
    "predicted_ner": [[[3, 3, "Org", 4.5, 0.75]]],
    "predicted_events": [[[[2, "Meet", 2.5, 0.5], [0, 1, "Who", 1.5, 0.25]]]],
}


def test_dygie_predictions_stand_beside_a_copy_of_gold(read):
    line = json.dumps(ITEMS["dygie"] | PREDICTED)
    [record] = read("dygie-predicted", line)
    assert [(str(item), item.score) for item in record.objects] == [(f"Org(mention={BABBAGE})", 0.75), (MEETING, 0.5)]
    assert read("dygie-gold", line) == read("dygie", {}) == read("dygie-predicted", LINES["dygie"])
    with pytest.raises(SetieError, match=r"in:1: .*--format dygie-predicted .* --format dygie-gold"):
        read("dygie", line)


def test_a_dygie_document_without_predictions_never_gets_those_of_gold(read, caplog):
    line, failed = (json.dumps(ITEMS["dygie"] | more) for more in (PREDICTED, {"_FAILED_PREDICTION": True}))
    assert [len(record.objects) for record in read("dygie-predicted", f"{failed}\n{line}")] == [0, 2]
    assert "DyGIE++ failed, which have no predictions: 1" in caplog.text
    with pytest.raises(SetieError, match="in:2: only some documents have predicted_ fields"):
        read("dygie-predicted", f"{LINES['dygie']}\n{line}")


@pytest.mark.parametrize("content", ['\n{"text": "a"}\n', '[{"text": "a"}]', '[\n{"text": "a"}]', '{\n"text": "a"}'])
def test_json_is_text_only_on_request(read, tmp_path, content):
    assert [record.text for record in read("text", content)] == content.splitlines()
    with pytest.raises(SetieError, match=r"in:[12]: this looks like JSON; pass --format jsonl"):
        list(formats.read(tmp_path / "in", "text", assumed=True))


@pytest.mark.parametrize("content", ["", "\n[1] Soup\nTea", "{sic} soup", 'Soup\n{"text": "a"}'])
def test_other_text_needs_no_flag(read, tmp_path, content):
    assert read("text", content) == list(formats.read(tmp_path / "in", "text", assumed=True))


@pytest.mark.parametrize("format", ITEMS)
@pytest.mark.parametrize("frame", ["{}", "[{}]"])
@pytest.mark.parametrize("depth", [100, 900, 100_000])
def test_deep_json_is_refused(read, format, frame, depth):
    with pytest.raises(SetieError, match=r"in:1: .*at most 100 lists and objects"):
        read(format, frame.format(f'{LINES[format][:-1]}, "meta": {"[" * depth}{"]" * depth}}}'))


def test_only_nesting_counts_as_depth(read):
    meta = [json.loads("[" * 98 + "]" * 98), [[]] * 200, "\\", '"' + "[" * 200, "", "é{" * 200]
    assert read("jsonl", {"meta": meta})[0].meta == meta


def test_dygie_counts_from_the_start_of_the_document(read):
    records = read("dygie", '{"sentences": [["a", "b"], ["c"]], "ner": [[], [[2, 2, "X"]]]}')
    assert [shown(record) for record in records] == [[], ['X(mention="c"[0:1])']]


def test_docred_puts_the_earliest_mention_first(read):
    late, early = {"sent_id": 1, "pos": [0, 1], "type": "Org"}, {"sent_id": 0, "pos": [0, 1], "type": "Per"}
    [record] = read("docred", {"vertexSet": [[late, early, late], [late]]})
    head = record.objects[0].arguments[0]
    assert (head.text, head.type, head.mentions) == ("Ada", "Per", ((17, 24),))


def test_aste_warns_of_pairs_only_where_spans_are_also_listed(read, caplog):
    pair, full = "a b c####[([0, 2], [1], 'POS')]\n", "a b c####[([0, 1, 2], [1], 'POS')]\n"
    read("aste", pair), read("aste", full)
    assert not caplog.text
    read("aste", full + pair)
    assert "two ends: 1 (the first: record 2)" in caplog.text


def test_rebel_counts_surface_forms_that_differ(read, caplog):
    read("rebel", {"text": "Eve" + TEXT[3:]})
    assert "surface forms that differ" in caplog.text


@pytest.mark.parametrize(
    ("format", "content", "cause"),
    [
        ("jsonl", '{"text": "a"', "invalid JSON at column 13"),
        ("jsonl", "7", "expected a JSON object"),
        ("jsonl", {"text": "\ud83d"}, "half of a character"),
        ("jsonl", {"text": "short"}, "outside the 5 characters"),
        ("jsonl", {"tokens": [[4, 5], [0, 1]]}, "in order"),
        ("jsonl", '{"text": ' + "[" * 5000, "at most 100 lists and objects"),
        ("aste", "a b", "expected a sentence, ####"),
        ("aste", "a####[([0], [0]", "expected a sentence, ####"),
        ("aste", "a####[('a', 'a', 'POS')]", "token indices"),
        ("aste", "a####[([1], [0], 'POS')]", "no span"),
        ("aste", "a####[([-1, 0], [0], 'POS')]", "no span"),
        ("aste", "a####[([0], [0], '\\ud800')]", "half of a character"),
        ("aste-v1", "a####a=O", "expected `sentence####"),
        ("aste-v1", "a b####a=O####a=O b=O", "2 words but 1 aspect tags"),
        ("aste-v1", "a####a=O####a=B", "not 'a=B'"),
        ("bartabsa", {"opinions": []}, "cannot pair 1 aspects with 0 opinions"),
        ("bartabsa", {"opinions": [{"index": 1, "from": 2, "to": 3}]}, "differ in 'index'"),
        ("bartabsa", {"opinions": [{"from": 2, "to": 2}]}, "exclusive end"),
        ("spert", {"tokens": TEXT}, "'tokens' must be a list"),
        ("spert", {"tokens": ["\udc00", *TOKENS]}, "half of a character"),
        ("spert", {"relations": [{"type": "R", "head": -1, "tail": 0}]}, "'head' is -1"),
        ("spert", LINES["genia"], "'entities' is missing"),
        ("dygie", {"ner": [[], []]}, "each of the 1 sentences"),
        ("dygie", {"sentences": [TEXT]}, "a list of tokens for each sentence"),
        ("dygie", {"ner": [[[3, 5, "Per"]]]}, "no span of its sentence"),
        ("dygie", {"relations": [[[0, 1, "R"]]]}, "expected a relation"),
        ("dygie", {"events": [[[]]]}, "an event must start"),
        ("casrel", {"triple_list": ["abc"]}, "three strings"),
        ("docred", {"vertexSet": [[]]}, "has no mention"),
        ("docred", {"vertexSet": [[{"sent_id": 0, "pos": [2, 4]}]]}, "no span of sentence 0"),
        ("rebel", {"text": "short"}, "outside the 5 characters"),
        ("uie", LINES["spert"], "no field 'entity'"),
        ("uie", {"entity": [{"type": "X", "offset": [0, 2]}]}, "two words or the ends"),
        ("genia", {"tokens": TOKENS[::-1]}, "the offsets of 'Ada Lovelace' cover"),
    ],
)
def test_faults_name_their_line(read, format, content, cause):
    line = content if isinstance(content, str) else json.dumps(ITEMS[format] | content)
    with pytest.raises(SetieError, match=f"in:3: .*{re.escape(cause)}"):
        read(format, f"{LINES[format]}\n\n{line}\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('\n[\n{"text": "a"},\n\n{\n"text": 1}]', "in:5: item 2: 'text' must be a string"),
        ('[{"text": "a"},\n{\n"text" "b"}]', "in:2: item 2: invalid JSON at line 3, column 8"),
        ('[{"text": "a"},\n', "in:1: item 2: invalid JSON"),
        ('[\n{"text": "a"}\n', "in:2: item 1: expected a comma"),
        ('[{"text": "a"}]\n[]', "in:2: the file goes on"),
        (b'[\n"\xe9"]', "in:2: this is not UTF-8"),
    ],
)
def test_faults_in_an_array_name_the_item(read, content, message):
    with pytest.raises(SetieError, match=re.escape(message)):
        read("jsonl", content)


def damaged(value):
    """Copies of a JSON value, each with one part replaced or removed."""
    yield from (None, -2, 10**30, 0.5, "", "x", [], [[]], {})
    if isinstance(value, dict):
        for key, part in value.items():
            yield {other: value[other] for other in value if other != key}
            yield from (value | {key: new} for new in damaged(part))
    elif isinstance(value, list):
        for index, part in enumerate(value):
            yield from ([*value[:index], new, *value[index + 1 :]] for new in damaged(part))


@pytest.mark.parametrize("format", ITEMS)
def test_damage_gives_valid_records_or_a_message(read, format):
    for item in damaged(ITEMS[format]):
        try:
            records = read(format, json.dumps(item))
        except SetieError as error:
            assert "in:1: " in str(error)
        else:
            assert [formats.jsonl.parse(record.to_json()) for record in records] == records


@pytest.mark.parametrize(("format", "line"), [("rebel", LINES["rebel"]), ("conll", "word" * 99 + " O\n")])
def test_lines_are_streamed(tmp_path, format, line):
    (tmp_path / "in").write_text(f"{line}\n" * 2000)
    tracemalloc.start()
    count = sum(1 for _ in formats.read(tmp_path / "in", format))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 2000
    assert peak < (tmp_path / "in").stat().st_size / 3


def test_no_heavy_imports():
    code = "import sys, fairseq_setie.cli.convert; sys.exit(bool({'torch', 'numpy'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("passage", ["a passage", None, {"doc_id": "d"}, {"text": 3}])
def test_each_passage_of_context_needs_a_text(read, passage):
    assert read("jsonl", {"context": [{"text": "a"}]})[0].context == ({"text": "a"},)
    with pytest.raises(SetieError, match="in:1: 'context' must be a list of objects"):
        read("jsonl", {"context": [{"text": "a"}, passage]})
