"""The tagger through the real commands, on a task that only its context can solve."""

import json
import re
from dataclasses import replace
from random import Random
from types import SimpleNamespace

import pytest
import torch
from tiny import annotated, run

from fairseq_setie import Extractor, formats
from fairseq_setie.decoding.calibration import Calibration
from fairseq_setie.models.tagger.kind import TaggerKind
from fairseq_setie.plugin.binarized import Prepared
from fairseq_setie.plugin.criteria import CrfFocalConfig, CrfFocalCriterion
from fairseq_setie.plugin.datasets import SourceDataset
from fairseq_setie.plugin.tagging_model import TaggerConfig, TaggerModel

PLUGIN = ["--user-dir", "fairseq_setie", "--task", "tagging"]
TAGGER = ["--arch", "crf_tagger", "--criterion", "crf_focal"]
KINDS = {"dish": "a soup with rice", "place": "a hotel room"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, bert):
    """Made-up numbers name things, and only the corpus says what each is. Validation has new ones."""
    folder, random = tmp_path_factory.mktemp("tagging"), Random(0)
    things = {"".join(random.choices("12345", k=5)): random.choice(list(KINDS)) for _ in range(160)}
    documents = [{"_id": name, "title": name, "text": f"It is {KINDS[kind]}."} for name, kind in things.items()]
    (folder / "corpus.jsonl").write_text("\n".join(map(json.dumps, documents)))
    records = [
        annotated(f"We liked {name} today", ("entity", kind, ("mention", name))) for name, kind in things.items()
    ]
    formats.write(records[30:], folder / "train.jsonl")
    unseen = annotated(records[0].text, ("entity", "unseen", ("mention", "today")))
    formats.write([*records[:30], unseen], folder / "valid.jsonl")
    run("setie", "index", folder / "corpus.jsonl", "--out", folder / "index")
    files = ["--train", folder / "train.jsonl", "--valid", folder / "valid.jsonl", "--out", folder / "model"]
    options = ["--target", "bio", "--backbone", bert, "--epochs", 8, "--typos", 0.1, "--keep-work"]
    retrieval = ["--index", folder / "index", "--reranker", "none", "--passages", 1, "--context", 40]
    result = run("setie", "train", *files, *options, *retrieval, "--", "--lr", 1e-3, "--head-rate", 10)
    (folder / "log").write_text(result.stderr + result.stdout)
    return folder


@pytest.fixture(scope="module")
def data(folder):
    return folder / "model.work" / "data"


def f1(line):
    return float(re.search(r"F1=([\d.]+)", line)[1])


def test_validation_generate_extract_and_score_agree(folder, data, tmp_path, setie):
    log = (folder / "log").read_text().splitlines()
    best = max((line for line in log if line.startswith("epoch")), key=f1)
    assert 90 < f1(best) == f1(log[-1]) < 100

    checkpoint = data.with_name("checkpoints") / "checkpoint_best.pt"
    generated = run("fairseq-generate", data, *PLUGIN, "--path", checkpoint, "--gen-subset", "valid").stdout
    assert f1(generated.splitlines()[-1]) == f1(best)

    gold, found = folder / "valid.jsonl", tmp_path / "found.jsonl"
    assert setie("extract", folder / "model", gold, "--index", folder / "index", "--out", found)[0] == 0
    scores = json.loads(setie("score", gold, found, "--macro", "--json")[1])
    assert round(scores["f1"], 2) == f1(best)
    assert best.endswith(f"(macro {scores['macro']['f1']:.2f})")


def test_scores_lie_on_the_line_that_fits_validation(folder, data):
    """A least-squares line leaves no mean error, over the entities and the three imagined ones that steady it."""
    split, extractor = Prepared(data).split("valid"), Extractor.load(folder / "model")
    gold, line = [split.gold(index) for index in range(split.records)], extractor.config.calibration
    raw = Extractor(extractor.model, replace(extractor.config, calibration=Calibration()), extractor.decoding)
    points = [
        (item.score, replace(item, score=None) in record.objects)
        for record, found in zip(gold, raw.extract(gold), strict=True)
        for item in found.objects
    ]
    fitted = [(x, y) for x, y in points if x > line.cutoff] + [(0, 0), (0.5, 0.5), (1, 1)]
    assert line != Calibration()
    assert sum(line.slope * x + line.intercept - y for x, y in fitted) == pytest.approx(0, abs=0.01)
    scores = [item.score for found in extractor.extract(gold) for item in found.objects]
    assert scores == pytest.approx([line.score(x) for x, _ in points], abs=1e-3)


def test_extraction_retrieves_as_training_did(folder, data, setie):
    (gold, *_), model = formats.read(folder / "valid.jsonl"), folder / "model"
    (found,) = Extractor.load(model, index=folder / "index").extract(gold.text)
    assert [each["doc_id"] for each in found.context] == [gold.objects[0].arguments[0].text]
    assert Extractor.load(model).extract(found) == [found]
    assert str(folder) not in (model / "setie-model.json").read_text()

    flags = [*PLUGIN, "--path", data.with_name("checkpoints") / "checkpoint_best.pt"]
    typed = run("fairseq-interactive", data, *flags, "--index", folder / "index", input=gold.text)
    assert str(found.objects[0]) in typed.stdout
    assert "has no context" in run("fairseq-interactive", data, *flags, input=gold.text, ok=False).stderr
    status, out, err = setie("extract", model, folder / "valid.jsonl")
    assert (status, out) == (1, "") and "give an index" in err


def test_every_split_needs_context_if_training_has_it(folder, bert, tmp_path, setie):
    train = tmp_path / "train.jsonl"
    setie("retrieve", folder / "index", folder / "train.jsonl", "--reranker", "none", "--out", train)
    files = ["--train", train, "--valid", folder / "valid.jsonl", "--out", tmp_path / "data"]
    status, _, err = setie("prepare", *files, "--target", "bio", "--backbone", bert)
    assert status == 1 and "valid.jsonl: record 1 has no context" in err
    options = ["--train", train, "--target", "bio", "--backbone", bert, "--reranker", tmp_path / "mine"]
    assert setie("prepare", *options, "--out", tmp_path / "other")[0] == 0
    assert Prepared(tmp_path / "other").config.retrieval.reranker == "mine"
    assert setie("prepare", *files, "--target", "bio", "--backbone", bert, "--context", 0)[0] == 0
    assert Prepared(tmp_path / "data").config.context == 0
    assert (
        "need an --index" in setie("prepare", *files, "--target", "bio", "--context", 0, "--titles", "--overwrite")[2]
    )


def test_the_default_recipe_warms_up_then_holds_and_stops_early(data, tmp_path):
    flags = ["--lr", 1e-9, "--log-interval", 1, "--class-weights", "inverse", "--log-format", "json"]
    result = run("fairseq-train", data, *PLUGIN, *TAGGER, "--save-dir", tmp_path, *flags)
    rates = [float(rate) * 1e9 for rate in re.findall(r'"lr": "(.*?)"', result.stdout)]
    # Epochs of 8 updates: 6% of 20 are warm-up, and the sixth is the fifth without a gain.
    assert rates == pytest.approx([min(1, update / 9) for update in range(2, 6 * 8 + 2)], rel=1e-4)
    encoder, head = torch.load(tmp_path / "checkpoint_last.pt")["last_optimizer_state"]["param_groups"]
    assert (len(head["params"]), head["lr"] / encoder["lr"]) == (5, pytest.approx(100))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--task", "set_extraction", "--arch", "setie"], "needs --task tagging"),
        (["--arch", "setie"], "needs --arch crf_tagger"),
        (["--criterion", "set_loss"], "needs --criterion crf_focal"),
        (["--optimizer", "sgd"], "--head-rate 1"),
    ],
)
def test_what_cannot_work_is_refused(data, tmp_path, flags, message):
    flags = ["--save-dir", tmp_path, "--max-update", 1, *flags]
    assert message in run("fairseq-train", data, *PLUGIN, *TAGGER, *flags, ok=False).stderr


def test_the_loss_mixes_the_crf_and_the_focal_loss_and_masks_the_context(data):
    prepared = Prepared(data)
    task = SimpleNamespace(config=prepared.config, data=prepared, autocast=lambda _: torch.no_grad())
    task.run = SimpleNamespace(optimizer=SimpleNamespace(_name="fused_adamw"))
    model = TaggerModel.build_model(TaggerConfig(), task).eval()
    model.keep_mean()
    model.begin_training(task)
    sample = SourceDataset(prepared.split("valid"), seed=1).collater([0, 1, 2])

    def loss(**options):
        return CrfFocalCriterion(CrfFocalConfig(**options), task)(model, sample)[0].item()

    sentences, tags = sample["batch"], sample["tags"]
    log_probs, words = model.core(sentences), sentences.words
    crf = -model.core.crf.log_likelihood(sentences.of_words(log_probs), words.pad(tags), words.mask).sum().item()
    own, context = (
        -((1 - right.exp()) ** 2 * right).sum().item()
        for right in (log_probs[sentences.firsts, tags], log_probs[sentences.in_context, 0])
    )
    assert len(tags) == 12
    assert loss() == pytest.approx(crf, rel=1e-5)
    assert loss(focal_weight=0.6) == pytest.approx(0.6 * own + 0.4 * crf, rel=1e-5)
    assert loss(focal_on_context=True) == pytest.approx(0.6 * (own + context) + 0.4 * crf, rel=1e-5)
    assert loss(focal_weight=1.0, focal_on_context=True) == pytest.approx(own + context, rel=1e-5)


@pytest.mark.parametrize("trained", [False, True])
def test_the_embeddings_learn_only_on_request(data, trained):
    model = TaggerModel.build_model(TaggerConfig(train_embeddings=trained), Prepared(data))
    model.keep_mean()
    assert model.learner.encoder.embedding.requires_grad is trained
    assert (model.learner.encoder.embedding is model.core.encoder.embedding) is not trained


def test_the_criterion_follows_the_model_to_its_device(data):
    """With several ranks, fairseq moves the model and leaves the criterion."""
    prepared = Prepared(data)
    task = SimpleNamespace(config=prepared.config, autocast=lambda _: torch.no_grad())
    sample = SourceDataset(prepared.split("valid"), seed=1).collater([0, 1, 2])

    class Elsewhere(torch.nn.Linear):
        def forward(self, sentences, tags):
            assert sentences.firsts.is_meta
            return self.bias.expand(len(sentences.in_context), -1), self.bias[:3]

    criterion = CrfFocalCriterion(CrfFocalConfig(focal_weight=0.6), task)
    assert criterion(Elsewhere(1, 5, device="meta"), sample | {"tags": sample["tags"].to("meta")})[0].is_meta


@pytest.mark.parametrize("flag", ["--beam", "--nbest"])
def test_options_of_the_search_are_refused(data, flag):
    flags = ["--path", data.with_name("checkpoints") / "checkpoint_best.pt", "--gen-subset", "valid", flag, 2]
    assert f"leave out {flag}" in run("fairseq-generate", data, *PLUGIN, *flags, ok=False).stderr


@pytest.mark.parametrize(("average", "expected"), [(1.0, 3.0), (0.5, (1 + 2 * 2 + 3 * 6) / 6), (0.0, 6.0)])
def test_the_kept_weights_are_a_running_mean(data, average, expected):
    model = TaggerModel(TaggerConfig(average=average), TaggerKind().build(Prepared(data).config))
    model.keep_mean()
    for update, value in enumerate([1.0, 2.0, 6.0]):
        model.learner.crf.start.data.fill_(value)
        model.after_update(update)
    assert model.core.crf.start.tolist() == pytest.approx([expected] * 5)


def test_a_resumed_run_equals_an_unbroken_one(data, tmp_path):
    flags = [*PLUGIN, *TAGGER, "--typos", 0.2, "--disable-validation", "--warmup-updates", 2, "--cpu"]
    for name, updates in ("whole", 10), ("broken", 3), ("broken", 10):
        run("fairseq-train", data, *flags, "--save-dir", tmp_path / name, "--max-update", updates)
    whole, broken = (torch.load(tmp_path / name / "checkpoint_last.pt")["model"] for name in ("whole", "broken"))
    torch.testing.assert_close(broken, whole, atol=0, rtol=0)
