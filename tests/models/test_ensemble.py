"""Ensembles: their mean, their folders, and the commands that take several models."""

import os
import pickle
from dataclasses import replace

import pytest
import torch
from span_cases import CASES, config_of, eager
from tiny import config_for, edit_json, run, untrained

from fairseq_setie import Extractor, SetieError, formats, storage
from fairseq_setie.decoding import Decoding
from fairseq_setie.decoding.calibration import Calibration
from fairseq_setie.decoding.marginals import Claim
from fairseq_setie.models.ensemble import Ensemble, Member, joint_config
from fairseq_setie.models.kind import ModelKind

FLAT = CASES["flat"]
TEXTS = [FLAT.text, "", "The soup was cold. Bo left."]
ANA, CAFE, BERGEN, BO = FLAT.objects


class Fixed:
    """A kind whose model is its marginals."""

    def marginals(self, model, config, records, decoding):
        return [{Claim(item): x for item, x in model.items()} for _ in records]

    check = ModelKind.check


def of_marginals(config, *models):
    members = [Member(replace(config, kind=Fixed()), model) for model in models]
    return Extractor(Ensemble(members), config, Decoding())


def both(*models):
    return os.pathsep.join(map(str, models))


@pytest.fixture(scope="module")
def models(tmp_path_factory, bert, bart):
    """Untrained models of three kinds and two tokenizers. The first and the last find entities in any text."""
    folder, low = tmp_path_factory.mktemp("members"), Calibration(cutoff=0.1, slope=0.5)
    for target, backbone in {"spans": bert, "pointer": bart, "bio": bert}.items():
        config = replace(config_for([FLAT], backbone, target), calibration=low, longest_target=12)
        model = (eager if target == "spans" else untrained)(config, backbone)
        storage.Stored(config, model.state_dict()).save(folder / target)
    return [folder / target for target in ("spans", "pointer", "bio")]


def test_an_object_scores_its_mean_marginal_and_a_silent_member_counts_as_zero(bert):
    ensemble = of_marginals(config_of("flat", bert), {ANA: 0.9, BO: 0.7, BERGEN: 0.25}, {ANA: 0.5, BERGEN: 0.75})
    (record,) = ensemble.extract(FLAT.text)
    assert record.objects == (replace(ANA, score=0.7), replace(BERGEN, score=0.5))
    assert ensemble.extract(FLAT.text, threshold=0.3)[0].objects[-1] == replace(BO, score=0.35)


def test_of_two_rivals_from_two_members_only_the_likelier_stays(bert):
    ensemble = of_marginals(config_of("flat", bert), {BERGEN: 0.9}, {replace(BERGEN, label="ORG"): 1.0})
    assert [item.label for item in ensemble.extract(FLAT.text)[0].objects] == ["ORG"]


@pytest.mark.parametrize("case", CASES)
def test_a_model_with_itself_extracts_what_it_does_alone(case, bert):
    config = replace(config_of(case, bert), calibration=Calibration(2.0, 0.2, 0.8, 0.1))
    member = Member(config, eager(config, bert))
    twice = Extractor(Ensemble([member] * 2), joint_config([config] * 2, "ab"), Decoding())
    with torch.inference_mode():
        (alone,), (together,) = (
            Extractor(member.model, config, Decoding()).extract(CASES[case]),
            twice.extract(CASES[case]),
        )
    assert alone.objects and together == alone


def test_a_vetoed_window_adds_nothing(bert):
    config = replace(config_of("flat", bert), calibration=Calibration(veto=0.0))
    model = eager(config, bert, bias=-5.0)
    assert config.kind.marginals(model, config, [FLAT], Decoding()) == [{}]
    assert config.kind.marginals(model, config, [FLAT], Decoding(threshold=0.1)) != [{}]


def test_it_finds_all_that_any_member_does(models):
    alone = [Extractor.load(model, threshold=0).extract(FLAT.text)[0].objects for model in models]
    (found,) = Extractor.load(models, threshold=0).extract(FLAT.text)
    assert alone[0] and alone[2]
    assert {str(item) for item in found.objects} == {str(item) for objects in alone for item in objects}


def test_a_list_a_string_an_export_and_a_pickle_agree(models, setie, tmp_path):
    expected = Extractor.load(models).extract(TEXTS)
    assert setie("export", both(*models), tmp_path / "ensemble")[0] == 0
    for name in both(*models), tmp_path / "ensemble", [tmp_path / "ensemble"]:
        assert pickle.loads(pickle.dumps(Extractor.load(name))).extract(TEXTS) == expected
    (tmp_path / "texts").write_text(FLAT.text)
    assert (
        expected[0].objects and setie("extract", both(*models), tmp_path / "texts")[1] == expected[0].to_json() + "\n"
    )
    assert "| Target | `spans` | `pointer` | `bio` |" in setie("info", tmp_path / "ensemble")[1]
    assert len(Extractor.load([tmp_path / "ensemble", models[0]]).model.members) == 4


def test_a_path_with_the_separator_in_it_is_one_model(models, tmp_path):
    (link := tmp_path / both("a", "b")).symlink_to(models[0])
    assert not isinstance(Extractor.load(str(link)).model, Ensemble)


def test_export_tunes_the_cutoff_and_records_the_score(models, setie, tmp_path):
    valid, pair = tmp_path / "valid.jsonl", both(models[0], models[0])
    formats.write(Extractor.load(pair, threshold=0.58 * 0.5).extract([FLAT.text] * 200), valid)
    assert setie("export", pair, tmp_path / "tuned", "--valid", valid)[0] == 0
    config = Extractor.load(tmp_path / "tuned").config
    assert config.calibration.cutoff >= 0.55
    setie("extract", tmp_path / "tuned", valid, "--out", tmp_path / "found.jsonl")
    assert f"F1={config.provenance.scores[0].f1:.2f}" in setie("score", valid, tmp_path / "found.jsonl")[1]


def test_an_export_is_replaced_whole_but_never_as_its_own_input(models, setie, tmp_path):
    setie("export", both(*models), out := tmp_path / "out")
    assert "is an input" in setie("export", both(out / "member-1", models[1]), out, "--overwrite")[2]
    assert (
        "is an input"
        in setie("extract", both(*models), os.devnull, "--out", models[1] / "tokenizer.json", "--overwrite")[2]
    )
    assert setie("export", models[0], out, "--overwrite")[0] == 0
    assert not list(out.glob("member-*"))


def test_what_an_ensemble_cannot_do_is_refused(models, spans_model, setie, tmp_path):
    setie("export", both(*models[:2]), out := tmp_path / "out")
    formats.write([CASES["triplets"]], other := tmp_path / "other.jsonl")
    for arguments, cause in [
        (["extract", both(models[0], spans_model), other], f"{spans_model} has the relation in(head, tail) and"),
        (["extract", both(models[0], ""), other], "each with a name"),
        (["extract", out, other, "--best-sequence"], "no one likeliest sequence"),
        (["orderings", out, other], "give one of its members"),
        (["export", models[0], tmp_path / "new", "--valid", other], "tunes an ensemble"),
        (["export", out, tmp_path / "new", "--valid", other], "none of the labels"),
    ]:
        status, _, error = setie(*arguments)
        assert status == 1 and cause in error, error


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"version": 2}, "upgrade"),
        ({"members": 10**9}, "impossible"),
        ({"members": 3}, "member-3"),
        ({"scores": 1}, "list"),
    ],
)
def test_a_damaged_or_later_ensemble_is_refused(models, setie, tmp_path, fields, cause):
    setie("export", both(*models[:2]), tmp_path / "out")
    path = tmp_path / "out" / "setie-model.json"
    edit_json(path, ensemble=storage.config.read_fields(path)["ensemble"] | fields)
    with pytest.raises(SetieError, match=cause):
        Extractor.load(tmp_path / "out")


def test_fairseq_generate_takes_checkpoints_of_all_kinds_whose_claims_add_up(bert, bart, setie, tmp_path):
    formats.write([FLAT] * 8, gold := tmp_path / "gold.jsonl")
    backbones = {"spans": bert, "pointer": bart, "bio": bert}
    for target, backbone in backbones.items():
        files = "--train", gold, "--valid", gold, "--out", tmp_path / target, "--keep-work", "--backbone", backbone
        recipe = "--lr", 2e-3, "--batch-size", 1, "--validate-interval", 12, "--save-interval", 12
        setie("train", *files, "--target", target, "--negatives", 0, "--epochs", 12, "--", *recipe)
    path = both(*(tmp_path / f"{target}.work/checkpoints/checkpoint_best.pt" for target in backbones))
    flags = "--user-dir", "fairseq_setie", "--task", "set_extraction", "--gen-subset", "valid", "--path", path
    run("fairseq-generate", tmp_path / "spans.work/data", *flags, "--records", tmp_path / "found.jsonl")
    found, expected = next(formats.read(tmp_path / "found.jsonl")), Extractor.load(path).extract(FLAT)[0]
    assert [*map(str, found.objects)] == [*map(str, FLAT.objects)]
    assert [item.score for item in found.objects] == pytest.approx([item.score for item in expected.objects], abs=1e-3)
    assert min(item.score for item in found.objects) > 0.75  # which two of three could not reach
    refused = run("fairseq-generate", tmp_path / "spans.work/data", *flags, "--nbest", 2, ok=False)
    assert "leave out --nbest" in refused.stderr
