import shutil
from pathlib import Path

import pytest
from tiny import annotated

import fairseq_setie
from fairseq_setie.plugin.binarized import Prepared

RUSSIAN = [annotated(f"Суп {number} был холодный", ("entity", "dish", ("mention", "Суп"))) for number in range(12)]


@pytest.fixture
def prepare(encoders, tmp_path, monkeypatch):
    """Prepares records where tiny models have the defaults' names, and gives the backbone's name."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(encoders["bert"], "FacebookAI/roberta-base")
    shutil.copytree(encoders["xlm-roberta"], "FacebookAI/xlm-roberta-base")
    return lambda *records, **options: (
        Path(Prepared(fairseq_setie.prepare(*records, out="data", **options)).backbone).name
    )


def test_the_default_stays_for_text_that_it_knows(prepare):
    assert prepare(
        [annotated(f"the soup {n} was cold", ("entity", "dish", ("mention", "soup"))) for n in range(12)]
    ) == ("roberta-base")


def test_text_that_the_default_cannot_spell_gets_a_multilingual_one(prepare):
    assert prepare(RUSSIAN) == "xlm-roberta-base"


def test_a_given_backbone_stays_with_a_warning(prepare, capsys):
    assert prepare(RUSSIAN, backbone="FacebookAI/roberta-base") == "roberta-base"
    said = capsys.readouterr().err
    assert "knows only 0% of the training words" in said and "--backbone FacebookAI/xlm-roberta-base" in said
