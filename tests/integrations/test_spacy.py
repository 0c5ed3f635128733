import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from span_cases import CASES
from tiny import annotated, run

from fairseq_setie import Extractor
from fairseq_setie.integrations.spacy import Component
from fairseq_setie.schema import Schema

TEXTS = ["Ana runs the cafe in Bergen.", "", "The  soup was cold."]


def annotating(record, doc=None, **options):
    """The doc of `record`, from a component whose model finds exactly the record's objects."""
    (schema := Schema()).learn(record.objects)
    scored = tuple(replace(item, score=number / 10) for number, item in enumerate(record.objects, 1))
    extractor = SimpleNamespace(
        config=SimpleNamespace(schema=schema), extract=lambda _: [replace(record, objects=scored)]
    )
    return Component(extractor, **options)(doc or spacy.blank("en")(record.text))


def labelled(spans):
    return [(span.text, span.label_) for span in spans]


@pytest.fixture(scope="module")
def nlp(spans_model):
    nlp = spacy.blank("en")
    nlp.add_pipe("setie", config={"model": str(spans_model), "threshold": 0})
    return nlp


def test_spacy_finds_the_component_by_itself_and_loads_no_model_code_for_it():
    code = "import spacy, sys; print(spacy.blank('en').has_factory('setie'), 'fairseq_setie.extractor' in sys.modules)"
    assert run(sys.executable, "-c", code).stdout == "True False\n"


def test_pipe_batches_and_gives_what_the_extractor_does(nlp, spans_model, monkeypatch):
    expected = [record.to_dict()["objects"] for record in Extractor.load(spans_model, threshold=0).extract(TEXTS)]
    extractor, sizes = nlp.get_pipe("setie").extractor, []
    extract = extractor.extract
    monkeypatch.setattr(extractor, "extract", lambda texts: sizes.append(len(found := extract(texts))) or found)
    docs = list(nlp.pipe(TEXTS * 2, batch_size=3))
    assert sizes == [3, 3]
    assert [doc._.setie["setie"] for doc in docs] == expected * 2
    assert docs[0].ents


def test_a_saved_pipeline_loads_again(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)(TEXTS[0])._.setie == nlp(TEXTS[0])._.setie != {"setie": []}


def test_spans_hold_all_entities_and_ents_the_longest():
    doc = annotating(CASES["nested"])
    flat = [("Ana", "PER"), ("Oslo Cafe", "ORG"), ("Bergen", "LOC"), ("Bo", "PER")]
    assert labelled(doc.ents) == flat
    assert labelled(doc.spans["setie"]) == [*flat, ("Oslo", "LOC"), ("Oslo Cafe", "LOC")]
    assert doc.spans["setie"].attrs["scores"] == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    assert annotating(CASES["nested"], set_ents=False).ents == ()


def test_the_results_of_earlier_components_stay():
    record = CASES["joint"]
    doc = annotating(annotated(record.text, ("entity", "city", ("mention", "Oslo"))), name="cities")
    doc = annotating(record, doc)
    assert labelled(doc.ents) == [("Ana", "PER"), ("Oslo", "city"), ("Bergen", "LOC"), ("Bo", "PER")]
    assert list(doc._.setie) == list(doc.spans) == ["cities", "setie"]


def test_a_span_that_cuts_a_token_takes_all_of_it_and_a_discontinuous_one_stays_out_of_ents():
    dishes = ("entity", "dish", ("mention", "cake")), ("entity", "dish", ("mention", "cold…soup"))
    doc = annotating(annotated("😀 cheesecakes and cold tomato soup", *dishes))
    assert labelled(doc.ents) == [("cheesecakes", "dish")]
    assert [span.text for span in doc.spans["setie"]] == ["cheesecakes", "cold", "soup"]
    assert doc._.setie["setie"][0]["arguments"][0]["spans"] == [[8, 12]]


def test_relations_and_events_have_spans_and_survive_serializing():
    objects = ("relation", "NEG", ("aspect", ""), ("opinion", "salty")), ("event", "taste", ("trigger", "was", "VERB"))
    record = annotated("It was salty", *objects)
    doc = annotating(
        replace(record, objects=(replace(record.objects[0], attributes={"of": "food"}), record.objects[1]))
    )
    stored = DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes())
    for each in doc, Doc(doc.vocab).from_bytes(doc.to_bytes()), *stored.get_docs(doc.vocab):
        (relation,), (event,) = each._.setie_relations, each._.setie_events
        aspect, opinion = relation.arguments
        assert (relation.label, relation.score, relation.attributes) == ("NEG", 0.1, {"of": "food"})
        assert (aspect.spans, labelled(opinion.spans), opinion.spans[0].start) == ([], [("salty", "opinion")], 2)
        assert (event.label, event.arguments[0].text, event.arguments[0].type) == ("taste", "was", "VERB")
