import json

import pytest
from tiny import annotated

from fairseq_setie import SetieError
from fairseq_setie.formats.schema_file import read_schema
from fairseq_setie.records import KINDS
from fairseq_setie.schema import Schema


def test_learns_labels_roles_and_types():
    schema = Schema()
    schema.learn(
        annotated(
            "Ana met Bo in Oslo",
            ("relation", "meets", ("head", "Ana", "PER"), ("tail", "")),
            ("event", "Meeting", ("trigger", "met"), ("where", "Oslo"), ("who", "Ana…Bo")),
        ).objects
    )
    assert schema.relations == {"meets": ["head", "tail"]}
    assert schema.events == {"Meeting": ["trigger", "where", "who"]}
    assert (schema.types_of("head"), schema.implicit, schema.discontinuous) == (["PER"], ["tail"], True)
    assert schema.only(["event"]).kinds == ["event"]


@pytest.mark.parametrize("step", [1, -1])
def test_an_attribute_may_be_absent_only_if_an_object_of_its_kind_lacks_it(step):
    schema, objects = (
        Schema(),
        [("entity", "x", ("m", "a"), {"k": "2"}), ("entity", "y", ("m", "a"), {"k": "1", "n": "3"})],
    )
    for item in [*objects, ("event", "e", ("trigger", "a"))][::step]:
        schema.learn(annotated("a", item).objects)
    assert schema.only(KINDS).attributes == {"entity": {"k": ["1", "2"], "n": [None, "3"]}}
    assert schema.only(["event"]).attributes == {}


def test_refuses_roles_that_change_places():
    record = annotated("a b", ("relation", "r", ("x", "a"), ("y", "b")), ("relation", "r", ("y", "b"), ("x", "a")))
    with pytest.raises(ValueError, match="has the roles"):
        Schema().learn(record.objects)


@pytest.mark.parametrize(
    ("label", "name"),
    [("POS", "positive"), ("OrgBased_In", "org based in"), ("Treatment.Drug", "treatment drug"), ("P6", "mayor")],
)
def test_names(label, name):
    assert Schema(names={"P6": "mayor"}).name(label) == name


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ({"relations": {"r": ["a", "b"]}, "symmetric": ["r"]}, Schema(relations={"r": ["a", "b"]}, symmetric=["r"])),
        ({"P6": "mayor"}, Schema(names={"P6": "mayor"})),
        (
            {"entities": {}, "relations": {"R": {"verbose": "Near", "symmetric": True}}},
            Schema(symmetric=["R"], names={"R": "near"}),
        ),
        ({"relation": {}}, "unknown field 'relation'"),
        ({"relations": {"r": ["a"]}}, "role of each argument"),
        ({"attributes": {"event": {"n": ["a", None]}}}, Schema(attributes={"event": {"n": ["a", None]}})),
        ({"attributes": {"category": ["a"]}}, "under its kind"),
        ({"attributes": {"event": {"n": []}}}, "under its kind"),
        ({"entities": ["PER"]}, "'entities' must be"),
    ],
)
def test_files(tmp_path, content, expected):
    path = tmp_path / "schema.json"
    path.write_text(json.dumps(content))
    if isinstance(expected, Schema):
        assert read_schema(path) == expected
    else:
        with pytest.raises(SetieError, match=expected):
            read_schema(path)
