import re
from dataclasses import replace

import pytest
from huggingface_hub import ModelCard
from tiny import REVIEWS, annotated, config_for, reviews, untrained

from fairseq_setie import formats, storage
from fairseq_setie.models.provenance import Provenance
from fairseq_setie.storage.card import card
from fairseq_setie.version import __version__


@pytest.fixture
def model(bert, tmp_path):
    config = config_for(reviews(), bert, "spans")
    storage.Stored(config, untrained(config, bert).state_dict()).save(tmp_path / "model")
    return tmp_path / "model"


def test_a_trained_model_has_a_card_with_the_scores_that_were_printed(bert, tmp_path, setie):
    formats.write(records := reviews()[:12], train := tmp_path / "train.jsonl")
    splits = "--train", train, "--valid", train, "--test", REVIEWS / "test.jsonl"
    options = "--backbone", bert, "--epochs", 12, "--keep-work", "--out", tmp_path / "model"
    status, printed, _ = setie("train", *splits, *options, "--", "--lr", 1e-3, "--validate-interval", 12)
    text = (tmp_path / "model" / "README.md").read_text("utf-8")
    assert status == 0 and setie("info", tmp_path / "model")[1] == text

    rows = [
        f"| `{split}` | {count} | {' | '.join(figures)} | `{signature.replace('|', chr(92) + '|')}` |"
        for count, (split, *figures, signature) in zip(
            (12, 80), re.findall(r"(valid|test): P=(\S+) R=(\S+) F1=(\S+) (\S+)", printed), strict=True
        )
    ]
    assert all(row in text for row in rows) and "| 0.00 |" not in rows[0]
    assert "| Training records | 12 |" in text and __version__ in text and "| `NEG` | `aspect`, `opinion` |" in text
    assert not any(secret in text for secret in (tmp_path.parent.name, *(record.text[:20] for record in records)))

    of_checkpoint = setie("info", tmp_path / "model.work" / "checkpoints" / "checkpoint_best.pt")[1]
    assert rows[0] in of_checkpoint and rows[1] not in of_checkpoint


def test_the_hub_reads_its_metadata(bert):
    config = config_for(reviews(), bert, "spans", provenance=Provenance("FacebookAI/roberta-base"))
    data = ModelCard(card(config, "fp32")).data
    assert (data.base_model, data.library_name) == ("FacebookAI/roberta-base", "fairseq-setie")
    assert {"relation-extraction", "onnx"} < set(data.tags)


@pytest.mark.parametrize(
    ("label", "cell"),
    [("a|b", r"`a\|b`"), ("<b>*", "`<b>*`"), ("`a``", "``` `a`` ```"), ("a\n\x1b[2J", r"`a\n\x1b[2J`"), ("菜", "`菜`")],
)
def test_a_label_stays_text(bert, label, cell):
    config = config_for([annotated("soup", ("entity", label, ("mention", "soup")))], bert, "bio")
    assert f"\n| entity | {cell} | `mention` |\n" in card(config)


def test_attributes_are_listed(bert):
    config = config_for(reviews(), bert, "spans")
    schema = replace(config.schema, attributes={"relation": {"category": [None, "food", "service"]}})
    assert "| relation | `category` | `food`, `service` |" in card(replace(config, schema=schema))


@pytest.mark.parametrize("edit", [None, lambda text: f"Trained on our reviews.\n{text}", lambda _: "My notes"])
def test_overwriting_replaces_only_a_card_that_nobody_edited(model, tmp_path, setie, edit):
    out = tmp_path / "out"
    assert setie("export", model, out)[0] == 0
    if edit:
        (out / "README.md").write_text(edit((out / "README.md").read_text()))
    before = (out / "README.md").read_text()
    (model / "setie-model.json").write_text((model / "setie-model.json").read_text().replace("NEG", "BAD"))
    status, _, error = setie("export", model, out, "--overwrite")
    assert status == 0 and ("README.md is yours" in error) == bool(edit)
    assert (out / "README.md").read_text() == (before if edit else setie("info", model)[1]) and "BAD" not in before


def test_info_names_what_is_no_model(tmp_path, setie):
    status, printed, error = setie("info", tmp_path)
    assert (status, printed) == (1, "") and "neither a checkpoint" in error
