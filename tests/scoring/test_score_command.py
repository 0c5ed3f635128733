import json
import subprocess
import sys
from pathlib import Path

import pytest

from fairseq_setie.cli import main


def record(text, *objects, **fields):
    return json.dumps({"text": text, "objects": objects, **fields}) + "\n"


def item(kind, label, *arguments):
    return {"kind": kind, "label": label, "arguments": [{"role": "any", **fields} for fields in arguments]}


HOT, SOUP = {"spans": [[0, 3]]}, {"spans": [[4, 8]]}
DOCUMENT = {"sentences": [["hot", "soup"]], "ner": [[[0, 0, "Heat"], [1, 1, "Food"]]]}
FILES = {
    "gold": "hot soup####[([1], [0], 'POS')]\nbad tea , bad jam####[([1], [0], 'NEG'), ([4], [3], 'NEG')]\n",
    "pred": "hot soup####[([0], [1], 'POS')]\nbad tea , bad jam####[([1], [0], 'NEG'), ([4], [0], 'NEG')]\n",
    "twice": "hot soup####[([1], [0], 'POS'), ([1], [0], 'POS')]\nbad tea , bad jam####[]\n",
    "schema": '{"symmetric": ["POS"]}',
    "lower-schema": '{"symmetric": ["pos"]}',
    "two-cases": '{"relations": {"pos": ["a", "b"], "POS": ["aspect", "opinion"]}, "symmetric": ["pos"]}',
    "empty": "",
    "mixed": record(
        "hot soup",
        item("entity", "Food", SOUP),
        item("entity", "Food", {"spans": [[0, 3], [4, 8]]}),
        item("relation", "POS", SOUP, HOT),
        item("event", "Heat", HOT, SOUP),
        tokens=[[0, 3], [4, 8]],
    ),
    "placed": record("hot soup", item("entity", "Drink", SOUP), item("relation", "POS", SOUP, HOT)),
    "unplaced": record("hot soup", item("relation", "POS", {"text": "soup"}, {"text": "hot"})),
    "other-text": record("hot soap"),
    "other-tokens": record("hot soup", tokens=[[0, 3], [4, 6], [6, 8]]),
    "tags": "hot O\nsoup B-Food\n",
    "ill-formed": "hot O\nsoup I-Food\n",
    "conlleval": "hot O B-Food\nsoup B-Food O\n",
    "levels": "hot B-Dish O\nsoup I-Dish B-Food\n",
    "bare": record("hot soup"),
    "padded": record("hot soup", item("relation", " POS", {"spans": [[3, 8]]}, {"spans": [[0, 4]]})),
    "lower": record("hot soup", item("relation", "pos", SOUP, HOT), item("event", "Heat", HOT, SOUP | {"role": "Any"})),
    "dygie": json.dumps(DOCUMENT),
    "pure": json.dumps(DOCUMENT | {"predicted_ner": [[[1, 1, "Food"]]], "predicted_relations": [[]]}),
}
DYGIE = "--format dygie --pred-format dygie"
ASTE, CONLL = "--format aste --pred-format aste", "--format conll --pred-format conll"
pytestmark = pytest.mark.usefixtures("files")


@pytest.fixture
def score(capsys):
    def run(arguments, status=0):
        assert main(["score", *arguments.split()]) == status
        return capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("arguments", "counts", "f1", "named"),
    [
        (f"gold pred {ASTE}", (1, 3, 3), 33.33, "relation|match:offsets"),
        (f"gold pred {ASTE} --macro", (1, 3, 3), 33.33, "average:micro"),
        (f"gold pred {ASTE} --match strings", (2, 3, 3), 66.67, "match:strings"),
        (f"gold pred {ASTE} --symmetric NEG,POS", (2, 3, 3), 66.67, "symmetric:NEG,POS"),
        (f"gold pred {ASTE} --schema schema", (2, 3, 3), 66.67, "symmetric:POS"),
        (f"gold pred {ASTE} --schema lower-schema", (2, 3, 3), 66.67, "symmetric:POS,pos|"),
        (f"gold pred {ASTE} --schema two-cases", (1, 3, 3), 33.33, "symmetric:pos|"),
        (f"gold twice {ASTE}", (1, 3, 1), 50, "count:sets"),
        (f"gold twice {ASTE} --multiset", (1, 3, 2), 40, "count:multisets"),
        ("mixed placed", (1, 1, 1), 100, "relation|"),
        ("mixed placed --kinds event", (0, 1, 0), 0, "argument|"),
        ("mixed placed --kinds entity", (0, 2, 1), 0, "entity|"),
        ("mixed placed --kinds entity --types boundaries", (1, 2, 1), 66.67, "types:boundaries"),
        ("unplaced placed", (1, 1, 1), 100, "match:strings"),
        (f"tags ill-formed {CONLL}", (1, 1, 1), 100, "bio:conlleval"),
        (f"tags ill-formed {CONLL} --bio strict", (0, 1, 0), 0, "bio:strict"),
        ("placed bare --macro --compare bare", (0, 1, 0), 0, "relation|"),
        (f"tags conlleval {CONLL}", (0, 1, 1), 0, "entity|"),
        (f"levels levels {CONLL}", (2, 2, 2), 100, "entity|"),
        ("placed padded", (1, 1, 1), 100, "relation|"),
        ("padded placed", (1, 1, 1), 100, "relation|"),
        (f"dygie pure {DYGIE}", (1, 2, 1), 66.67, "entity|"),
        (f"pure pure {DYGIE}", (1, 2, 1), 66.67, "entity|"),
    ],
)
def test_headline_in_both_forms(score, arguments, counts, f1, named):
    result = json.loads(score(f"{arguments} --json").out)
    assert (result["hits"], result["gold"], result["predicted"]) == counts
    assert round(result["f1"], 2) == f1
    assert named in result["signature"]
    line = "P={precision:.2f} R={recall:.2f} F1={f1:.2f} {signature}".format(**result)
    assert score(arguments).out.splitlines()[-1] == line


def test_table(score):
    rows = [line.split() for line in score(f"gold twice {ASTE} --macro").out.splitlines()]
    assert rows[1:6] == [
        ["P", "R", "F1", "hits", "gold", "predicted"],
        ["NEG", "0.00", "0.00", "0.00", "0", "2", "0"],
        ["POS", "100.00", "100.00", "100.00", "1", "1", "1"],
        ["(micro)", "100.00", "33.33", "50.00", "1", "3", "1"],
        ["(macro)", "50.00", "50.00", "50.00"],
    ]


def test_kinds_are_never_pooled(score):
    measures = json.loads(score("mixed mixed --json").out)["measures"]
    hits = {name: result["hits"] for name, result in measures.items()}
    assert hits == {"relation": 1, "argument": 1, "trigger": 1, "entity": 2, "discontinuous": 1}
    assert list(json.loads(score("placed mixed --json").out)["measures"]) == ["relation", "entity"]


def test_statistics(score):
    arguments = f"gold gold {ASTE} --macro --compare pred --samples 50"
    result = json.loads(score(f"{arguments} --json").out)
    assert result["intervals"]["f1"] == [100, 100]
    assert result["comparison"]["difference"] == pytest.approx(100 - 100 / 3)
    assert result["macro"]["comparison"]["other_f1"] == 25
    assert "macro F1 against the other file's 25.00: +75.00" in score(arguments).out
    assert "micro 95% intervals: precision 100.00 to 100.00" in score("mixed mixed --bootstrap").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gold placed --format aste", "placed: the number of records is 1, but 2 in gold"),
        ("mixed other-text", "record 1 (id 1) differs from gold in its text, at character 6"),
        ("mixed other-tokens", "record 1 (id 1) differs from gold in its tokens, at token 1"),
        ("mixed placed --compare empty", "empty: the number of records is 0"),
        ("unplaced placed --match offsets", "unplaced: some arguments have no offsets"),
        ("gold pred --format aste", "pred:1: invalid JSON"),
        ("bare placed", "bare: gold has no object"),
        ("empty empty", "empty: gold has no object"),
        ("placed placed --kinds event", "placed: gold has no event to find; check --kinds"),
        ("padded padded --coarse", "padded: coarse classes need entities"),
        ("mixed missing", "missing: No such file"),
    ],
)
def test_refusals(score, arguments, message):
    output = score(arguments, status=1)
    assert message in output.err
    assert not output.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("placed unplaced", "--match strings"),
        ("mixed lower", "lower: the relation label 'POS' in gold is 'pos' here; the role 'any' in gold is 'Any' here"),
        ("placed placed --symmetric pos", "gold lacks: pos"),
    ],
)
def test_warnings(score, arguments, message):
    assert message in score(arguments).err


def test_compare_and_report_read_predictions_too(score, setie):
    result = json.loads(score(f"dygie dygie {DYGIE} --compare pure --samples 5 --json").out)
    assert (result["f1"], round(result["comparison"]["other_f1"], 2)) == (100, 66.67)
    assert setie("report", "pure", "--pred-format", "dygie", "--out", "r.html")[0] == 0
    page = Path("r.html").read_text(encoding="utf-8")
    assert "Food" in page and "Heat" not in page
    assert "gold has no object" in setie("report", "placed", "--gold", "bare", "--out", "s.html")[2]


def test_plain_scoring_imports_neither_numpy_nor_torch():
    program = (
        "import sys; from fairseq_setie.cli import main; "
        "assert main(['score', 'mixed', 'placed', '--macro']) == 0; "
        "assert not {'numpy', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
