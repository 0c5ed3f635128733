import random
from collections import defaultdict
from xml.etree import ElementTree

import pytest

from fairseq_setie.records import Argument, Object, Record
from fairseq_setie.report import record_html


def drawn(text, *objects, id="1"):
    """The fragment as a tree. An XML parser also proves that its tags nest."""
    return ElementTree.fromstring(f"<div>{record_html(Record(id, text, objects))}</div>").find("article")


def words(element):
    return "".join(element.itertext())


def entity(text, *spans, label="X"):
    return Object("entity", label, (Argument.at(text, "mention", spans),))


@pytest.mark.parametrize("seed", range(30))
def test_marks_cover_exactly_their_spans_however_they_overlap(seed):
    text, rng = "a😀 <b>&é\u0301\r\nשלום 汉字👩‍🔬", random.Random(seed)
    cuts = (sorted(rng.sample(range(len(text) + 1), rng.choice([2, 4]))) for _ in range(6))
    places = sorted({tuple(zip(edges[::2], edges[1::2], strict=True)) for edges in cuts})
    paragraph = drawn(text, *(entity(text, *spans) for spans in places)).find("p")
    marked = defaultdict(str)
    for mark in paragraph.iter("mark"):
        marked[int(mark.get("data-place"))] += words(mark)
    assert words(paragraph) == text
    assert marked == {n: "".join(text[a:b] for a, b in spans) for n, spans in enumerate(places, 1)}


def test_spans_too_deep_to_mark_keep_their_captions():
    text = "x" * 200
    paragraph = drawn(text, *(entity(text, (start, start + 100)) for start in range(100))).find("p")
    assert words(paragraph) == text
    assert len(list(paragraph.iter("small"))) == 100


def test_implicit_unplaced_and_discontinuous_arguments_are_listed():
    text = "hot and thin"
    split = Argument.at(text, "opinion", [(0, 3), (8, 12)])
    card = drawn(
        text,
        Object("relation", "NEG", (Argument("aspect"), split), 0.974),
        Object("event", "Eat", (Argument("trigger", text="ate"), Argument("food", text="soup"))),
    )
    assert [[words(cell) for cell in row[1:]] for row in card.iter("li")] == [
        ["implicit", "NEG", "hot … thin", "0.97"],
        ["ate", "Eat"],
        ["ate", "food", "soup"],
    ]


def test_other_mentions_are_marked_as_the_same_place():
    text = "Ann said she"
    card = drawn(text, Object("entity", "X", (Argument.at(text, "mention", [(0, 3)], mentions=[(9, 12)]),)))
    assert [(words(mark), mark.get("data-place")) for mark in card.iter("mark")] == [("Ann", "1"), ("she", "1")]


def test_text_stays_text(hostile):
    card = drawn(hostile, entity(hostile, (3, 30), label=hostile), id=hostile)
    assert [words(card.find(path)) for path in ("header", "p", ".//b")] == [hostile] * 3
    assert card.find(".//i").get("data-name") == hostile
    assert not {"script", "img"} & {element.tag for element in card.iter()}


def test_context_is_folded_away_and_stays_text(hostile):
    context = (
        {"doc_id": hostile, "text": hostile, "score": 1.234},
        {"text": "b"},
        {"doc_id": 0, "text": "", "score": []},
    )
    folded = ElementTree.fromstring(f"<div>{record_html(Record('1', 'a', context=context))}</div>").find(".//details")
    assert folded.get("open") is None
    assert list(map(words, folded)) == ["Context: 3 passages", f"{hostile}{hostile} · 1.23", "b", "0 · []"]
    assert "<details" not in record_html(Record("1", "a", context=()))


def test_a_blank_record():
    assert [element.tag for element in drawn("")] == ["header", "p"]


def test_polarities_and_the_given_labels_keep_their_colours_from_record_to_record():
    def colours(*labels):
        record = Record("1", "ab", tuple(entity("ab", (0, 1), label=label) for label in labels))
        card = ElementTree.fromstring(f"<div>{record_html(record, ['x', 'y'])}</div>")
        return {row.find("b").text: row.get("class") for row in card.iter("li")}

    together = colours("y", "NEG", "x", "POS")
    assert colours("POS", "y") | colours("x", "NEG") == together
    assert len(set(colours("POS", "positive", "Pos", "NEG", *map(str, range(200))).values())) == 204
