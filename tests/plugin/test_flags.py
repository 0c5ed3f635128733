import sys

import pytest
from fairseq import options
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

from fairseq_setie import SetieError
from fairseq_setie.plugin import flags
from fairseq_setie.plugin.task import ExtractionConfig


@pytest.fixture
def parsed(monkeypatch):
    def call(parser, line):
        monkeypatch.setattr(sys, "argv", ["fairseq", "DATA", "--task", "set_extraction", *line.split()])
        return convert_namespace_to_omegaconf(options.parse_args_and_arch(parser))

    return call


@pytest.mark.parametrize(
    "line",
    [
        "--lenpen 2",
        "--max-len-b 10",
        "--sampling",
        "--score-reference",
        "--no-repeat-ngram-size 2",
        "--nbest 9",
        "--untuned",
        "--post-process sentencepiece",
        "--scoring bleu",
    ],
)
def test_generation_refuses_what_it_would_ignore(parsed, line):
    with pytest.raises(SetieError, match=line.split()[0]):
        flags.check_generation(parsed(options.get_generation_parser(), line), ExtractionConfig)


def test_generation_takes_its_own_flags(parsed):
    line = "--beam 4 --nbest 4 --seed 3 --score-threshold 0.5 --unconstrained --records out --num-shards 2"
    assert flags.check_generation(parsed(options.get_generation_parser(), line), ExtractionConfig) is None


@pytest.mark.parametrize("line", ["--store-ema", "--records out", "--best-sequence", "--num-shards 2"])
def test_training_refuses_what_it_would_ignore(parsed, line):
    with pytest.raises(SetieError, match=line.split()[0]):
        flags.check_training(parsed(options.get_training_parser(), f"--arch setie {line}"), ExtractionConfig)


def test_a_config_that_did_not_take_the_default_recipe_is_refused(parsed):
    cfg = parsed(options.get_training_parser(), "--arch setie --criterion set_loss")
    cfg.task.has_recipe = False  # as in one that Hydra composed
    with pytest.raises(SetieError, match="use fairseq-train"):
        flags.check_training(cfg, ExtractionConfig)
