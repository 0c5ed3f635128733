"""The benchmark data loads with its published counts."""

from collections import Counter

import pytest
from shared_data import DATA, needs_data

from fairseq_setie import formats

pytestmark = needs_data

SPLITS = ("train", "dev", "test")
SCIERC = {"records": (1861, 275, 551), "relation": (3219, 455, 974), "entity": (5598, 811, 1685)}
LAPTOPS = {"records": (906, 219, 328), "relation": (1460, 346, 543)}
PHEE = {"records": (2898, 961, 968), "event": (3006, 1003, 1010), "arguments": (15320, 5220, 5220)}
CONLL04 = {"records": (922, 231, 288), "relation": (1283, 343, 422), "entity": (3377, 893, 1079)}
SPLIT_SETS = [
    ("aste", "aste-v2/14res/{}*", {"records": (1266, 310, 492), "relation": (2338, 577, 994)}),
    ("aste", "aste-v2/14lap/{}*", LAPTOPS),
    ("aste", "aste-v2/15res/{}*", {"records": (605, 148, 322), "relation": (1013, 249, 485)}),
    ("aste", "aste-v2/16res/{}*", {"records": (857, 210, 326), "relation": (1394, 339, 514)}),
    ("aste-v1", "aste-v1/14res/{}*", {"records": (1300, 323, 496), "relation": (2145, 524, 862)}),
    ("aste-v1", "aste-v1/14lap/{}*", {"records": (920, 228, 339), "relation": (1265, 337, 490)}),
    ("aste-v1", "aste-v1/15res/*{}*", {"records": (593, 148, 318), "relation": (923, 238, 455)}),
    ("aste-v1", "aste-v1/16res/*{}*", {"records": (842, 210, 320), "relation": (1289, 316, 465)}),
    ("asqp", "asqp-rest15/{}*", {"records": (834, 209, 537), "relation": (1354, 347, 795)}),
    ("acos", "acos-laptop/{}*", {"records": (2934, 326, 816), "relation": (4172, 440, 1161)}),
    ("bartabsa", "aste-bartabsa/pengb/14lap/{}*", LAPTOPS),
    ("spert", "conll04/*{}*", CONLL04),
    ("spert", "scierc/spert/*{}*", SCIERC),
    ("dygie", "scierc/dygie/{}*", SCIERC),
    ("dygie", "phee/eeqa/{}*", PHEE),
    ("casrel", "webnlg/{}*", {"records": (5019, 499, 703), "relation": (11776, 1117, 1591)}),
]
FILES = [
    *(
        (format, pattern.format(split), {name: numbers[index] for name, numbers in counts.items()})
        for format, pattern, counts in SPLIT_SETS
        for index, split in enumerate(SPLITS)
    ),
    ("spert", "ade/*_test.json", {"records": 4272, "relation": 6821, "entity": 10839}),
    ("spert", "ade/*_0_train.json", {"records": 3845, "relation": 6155}),
    ("conll", "multiconer2/en-train*", {"records": 16778, "entity": 25449}),
    ("conll", "multiconer2/en-dev*", {"records": 871, "entity": 1296}),
    ("conll", "multiconer2/zh-dev*", {"records": 506, "entity": 773}),
    ("conll", "multiconer2/hi-dev*", {"records": 514, "entity": 684}),
    ("uie", "phee/uie/val.json", {"records": 961, "event": 1003}),
    ("genia", "genia/dev*", {"records": 1765, "entity": 4714}),
    ("genia", "genia/test*", {"records": 1732, "entity": 5119}),
    ("docred", "redocred/dev*", {"records": 500, "relation": 17284, "entity": 0}),
    ("doccano", "tool-exports/doccano-relations.jsonl", {"records": 1, "entity": 4, "relation": 3}),
    ("prodigy", "tool-exports/prodigy.jsonl.gz", {"records": 149, "entity": 466, "relation": 267}),
]


@pytest.mark.parametrize(("format", "pattern", "expected"), FILES, ids=[pattern for _, pattern, _ in FILES])
def test_counts(format, pattern, expected, caplog):
    records = [record for path in DATA.glob(pattern) for record in formats.read(path, format)]
    objects = [item for record in records for item in record.objects]
    counts = Counter(item.kind for item in objects)
    counts.update(records=len(records), arguments=sum(len(item.arguments) - 1 for item in objects))
    assert {name: counts[name] for name in expected} == expected
    warnings = [each for each in caplog.messages if format != "asqp" or "white space was trimmed" not in each]
    assert len(warnings) == caplog.text.count("not read: 'clusters' (") == ("scierc/dygie" in pattern)


def test_chia(caplog):
    records = list(formats.read(DATA / "chia", "brat"))
    objects = [item for record in records for item in record.objects]
    spans = [item.arguments[0].spans for item in objects if item.kind == "entity"]
    # Of the 1,796 with several fragments, one is merely cut at a line end.
    assert (len(records), len(spans), sum(len(parts) > 1 for parts in spans)) == (2000, 44616, 1795)
    assert len(objects) - len(spans) == 20153 + 8073  # R lines, and links between the members of * lines
    differing, trimmed = caplog.messages
    assert ": 14 (" in differing and "trimmed: 18 (" in trimmed


def test_label_studio():
    records = list(formats.read(DATA / "tool-exports/label-studio.json", "label-studio"))
    kinds = Counter(item.kind for record in records for item in record.objects)
    assert (len(records), kinds) == (100, {"entity": 239, "relation": 152 + 1})  # one arrow has two labels


def test_pubtator(caplog):
    records = list(formats.read(DATA / "tool-exports/pubtator.txt", "pubtator"))
    kinds = Counter(item.kind for record in records for item in record.objects)
    assert (len(records), kinds) == (50, {"entity": 925, "relation": 124})
    [implicit] = caplog.messages
    assert "is implicit: 1 (" in implicit


def test_a_saved_data_set():
    pytest.importorskip("pyarrow")
    records = list(formats.read(DATA / "tool-exports/hf-datasets/test", "tokens"))
    assert (len(records), sum(len(record.objects) for record in records)) == (10, 21)


def test_two_formats_of_one_data_set_agree():
    aste = formats.read(DATA / "aste-v2/14lap/dev_triplets.txt", "aste")
    assert list(aste) == list(formats.read(DATA / "aste-bartabsa/pengb/14lap/dev_convert.json", "bartabsa"))
