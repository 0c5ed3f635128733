"""What `setie prepare` chooses and forbids when it is not told."""

import json

import pytest
from span_cases import CASES, entities
from tiny import annotated

from fairseq_setie import formats
from fairseq_setie.models.table import kind_for
from fairseq_setie.plugin.binarized import Prepared

PLAIN, BROKEN_UP = (annotated("Ana and Bo", *entities(("PER", text))) for text in ("Ana", "Ana…Bo"))


@pytest.fixture
def prepare(setie, tmp_path):
    def call(train, backbone, valid=(PLAIN,), schema=None):
        for name, records in ("train", train), ("valid", valid):
            formats.write(records, tmp_path / name)
        (tmp_path / "schema").write_text(json.dumps(schema or {}))
        files = [word for name in ("train", "valid", "schema") for word in (f"--{name}", tmp_path / name)]
        status, _, log = setie("prepare", *files, "--backbone", backbone, "--out", tmp_path / "data")
        return None if status else Prepared(tmp_path / "data").config, log

    return call


@pytest.mark.parametrize(
    ("lost", "target", "reason"),
    [
        (1, "spans", "which can express 99 of 100 objects"),
        (2, "pointer", "since spans cannot express 2 of 100 objects, which have a discontinuous argument"),
    ],
)
def test_spans_is_the_default_unless_it_loses_over_a_hundredth(prepare, bert, lost, target, reason):
    config, log = prepare([PLAIN] * (100 - lost) + [BROKEN_UP] * lost, bert)
    assert config.target_format == target and f"no --target: using {target}, {reason}" in log
    assert ("because of a discontinuous argument: 1" in log) == (target == "spans")


def test_an_encoder_decoder_gets_the_pointer(prepare, bart):
    config, log = prepare([PLAIN], bart)
    assert config.target_format == "pointer" and "is an encoder-decoder" in log


@pytest.mark.parametrize(
    ("train", "schema", "forbidden", "counted"),
    [
        ("flat", {}, ["multiple-types", "overlapping-entities"], ["valid"]),
        ("flat", {"allow": ["multiple-types", "overlapping-entities"]}, [], []),
        ("nested", {}, [], []),
        ("nested", {"forbid": ["multiple-types", "self-relations"]}, ["multiple-types"], ["train", "valid"]),
    ],
)
def test_the_schema_can_say_otherwise_than_the_data(prepare, bert, train, schema, forbidden, counted):
    config, log = prepare([CASES[train]], bert, [CASES["nested"]], schema)
    assert config.schema.forbid == forbidden and log.count("that the schema forbids") == len(counted)


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"allow": ["overlaps"]}, "'overlaps' can be neither forbidden nor allowed; those are self-relations, "),
        ({"allow": ["multiple-types"], "forbid": ["multiple-types"]}, "cannot be both"),
    ],
)
def test_a_faulty_rule_is_refused(prepare, bert, schema, message):
    config, log = prepare([PLAIN], bert, schema=schema)
    assert config is None and message in log


def test_the_recipe_gives_little_data_enough_updates_and_much_data_few_epochs():
    schedules = {sources: kind_for("spans").schedule(sources) for sources in (50, 500, 5_000, 50_000)}
    updates = [sources * each.epochs / each.batch_size for sources, each in schedules.items()]
    assert updates == sorted(updates) and updates[0] > 300 and schedules[50_000].epochs <= 3
