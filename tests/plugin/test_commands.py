"""The real `fairseq-train` and `fairseq-generate`, on tiny models."""

import json
import re
import resource
import shutil

import pytest
import torch
from tiny import REVIEWS, run

from fairseq_setie import Extractor, formats, storage
from fairseq_setie.decoding.calibration import Calibration
from fairseq_setie.io.outputs import locked

PLUGIN = ["--user-dir", "fairseq_setie", "--task", "set_extraction"]
QUICK = ["--disable-validation", "--max-update", 2]
STOCK = ["--arch", "transformer", "--share-all-embeddings", "--dropout", 0]
for stack in ("encoder", "decoder"):
    STOCK += [f"--{stack}-{name}" for name in ("layers=1", "embed-dim=48", "ffn-embed-dim=96", "attention-heads=4")]


def train(data, folder, *flags, **options):
    flags = ["--arch", "setie", "--criterion", "set_loss", "--save-dir", folder, "--log-format", "json", *flags]
    return run("fairseq-train", data, *PLUGIN, *flags, **options)


def generate(data, checkpoint, *flags):
    return run("fairseq-generate", data, *PLUGIN, "--path", checkpoint, *flags).stdout.splitlines()


def logged(result, tag):
    return [json.loads(line) for line in re.findall(rf"\| {tag} \| (.*)", result.stdout)]


def f1(line):
    return float(re.search(r"P=[\d.]+ R=[\d.]+ F1=([\d.]+) relation\|", line)[1])


@pytest.fixture(scope="module")
def gold(tmp_path_factory):
    """21 records to learn by heart; the last has a blank text."""
    lines = (REVIEWS / "train.jsonl").read_text(encoding="utf-8").splitlines()[:20]
    path = tmp_path_factory.mktemp("gold") / "gold.jsonl"
    path.write_text("\n".join([*lines, '{"text": ""}']), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def harder(gold):
    """The same, but with an object that no target can express."""
    records = [json.loads(line) for line in gold.read_text(encoding="utf-8").splitlines()]
    record = next(record for record in records if record["objects"])
    record["objects"].append(record["objects"][0] | {"label": "UNSEEN"})
    path = gold.with_name("harder.jsonl")
    path.write_text("\n".join(map(json.dumps, records)))
    return path


@pytest.fixture(scope="module")
def prepare(gold, harder, tmp_path_factory):
    def call(*flags):
        folder = tmp_path_factory.mktemp("data")
        run("setie", "prepare", "--train", gold, "--valid", harder, "--test", harder, "--out", folder, *flags)
        return folder

    return call


@pytest.fixture(scope="module")
def data(prepare, bart):
    return prepare("--backbone", bart)


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoints")
    flags = ["--max-epoch", 60, "--lr", 3e-3, "--batch-size", 8, "--validate-interval", 20, "--save-interval", 20]
    return folder, train(data, folder, *flags, "--batch-size-valid", 1)


def test_validation_generate_extract_and_score_agree(data, trained, harder, tmp_path):
    folder, result = trained
    best = max(float(line["valid_f1"]) for line in logged(result, "valid"))
    assert 50 < best < 100
    assert sorted(path.name for path in folder.iterdir()) == ["checkpoint_best.pt", "checkpoint_last.pt"]

    lines = generate(data, folder / "checkpoint_best.pt", "--records", tmp_path / "generated.jsonl", "--batch-size", 16)
    assert f1(lines[-1]) == best
    assert f1(run("setie", "score", harder, tmp_path / "generated.jsonl").stdout.splitlines()[-1]) == best

    run("setie", "export", folder / "checkpoint_best.pt", tmp_path / "model")
    (tmp_path / "extracted.jsonl").write_text(
        run("setie", "extract", tmp_path / "model", harder, "--format", "jsonl").stdout
    )
    assert f1(run("setie", "score", harder, tmp_path / "extracted.jsonl").stdout.splitlines()[-1]) == best

    records = list(formats.read(tmp_path / "generated.jsonl"))
    assert [record.text for record in records] == [record.text for record in formats.read(harder)]
    assert [sum(line.startswith(f"{kind}-") for line in lines) for kind in "STH"] == [21, 21, 21]
    index, record = next((index, record) for index, record in enumerate(records) if record.objects)
    assert f"S-{index}\t{record.text}" in lines
    assert str(record.objects[0]) in next(line for line in lines if line.startswith(f"H-{index}\t"))


def test_shards_join_to_the_whole_and_nbest_keeps_the_prediction_first(data, trained, harder, tmp_path):
    checkpoint, found = trained[0] / "checkpoint_best.pt", []
    for shard in 0, 1:
        flags = ["--num-shards", 2, "--shard-id", shard, "--nbest", 3, "--records", tmp_path / str(shard)]
        found += [line.split("\t") for line in generate(data, checkpoint, *flags) if line.startswith("H-")]
    records = [*formats.read(tmp_path / "0"), *formats.read(tmp_path / "1")]
    expected = Extractor.load(checkpoint).extract(formats.read(harder))
    assert [list(map(str, each.objects)) for each in records] == [list(map(str, each.objects)) for each in expected]
    lists = [[objects for name, _, objects in found if name == f"H-{index}"] for index in range(len(records))]
    assert [each[0] for each in lists] == ["{" + ", ".join(map(str, each.objects)) + "}" for each in records]
    assert max(map(len, lists)) == 3 and all(len(set(each)) == len(each) for each in lists)


def test_validate_gives_the_loss_and_the_f1_of_training(data, trained):
    folder, result = trained
    last = logged(result, "valid")[-1]
    flags = ["--path", folder / "checkpoint_last.pt", "--log-format", "json"]
    (stats,) = logged(run("fairseq-validate", data, *PLUGIN, *flags), "valid")
    assert float(stats["valid_loss"]) == pytest.approx(float(last["valid_loss"]), abs=0.02) != 0
    assert float(stats["valid_f1"]) == float(last["valid_f1"])


def test_only_the_first_validation_subset_tunes(gold, bart, trained, tmp_path):
    """The test split has every label wrong, so what it would tune differs."""
    wrong = gold.read_text(encoding="utf-8").replace('"POS"', '"?"').replace('"NEG"', '"POS"').replace('"?"', '"NEG"')
    (tmp_path / "wrong.jsonl").write_text(wrong, encoding="utf-8")
    files = ["--train", gold, "--valid", gold, "--test", tmp_path / "wrong.jsonl", "--out", tmp_path / "data"]
    run("setie", "prepare", *files, "--backbone", bart)

    def tuned(subsets):
        flags = ["--start-from", trained[0] / "checkpoint_best.pt", "--lr", 0, "--max-update", 1]
        result = train(tmp_path / "data", tmp_path / subsets, *flags, "--valid-subset", subsets)
        return storage.load(tmp_path / subsets / "checkpoint_best.pt").config.calibration, result

    calibration, result = tuned("valid,test")
    assert tuned("valid")[0] == calibration
    generated = generate(tmp_path / "data", tmp_path / "valid,test" / "checkpoint_best.pt")
    assert float(logged(result, "test")[0]["test_f1"]) == f1(generated[-1])


def test_fairseqs_commands_keep_the_overwrite_rule_and_the_lock(data, trained, tmp_path):
    checkpoint, records = trained[0] / "checkpoint_best.pt", tmp_path / "records.jsonl"
    command = "fairseq-generate", data, *PLUGIN, "--path", checkpoint, "--records"
    records.write_text("mine")
    assert "pass --overwrite" in run(*command, records, ok=False).stderr
    assert "is an input" in run(*command, checkpoint, "--overwrite", ok=False).stderr
    assert records.read_text() == "mine"
    with locked(tmp_path / "checkpoint_last.pt"):
        assert "another run is writing" in train(data, tmp_path, *QUICK, ok=False).stderr


def test_a_checkpoint_that_cannot_be_written_ends_the_run_with_the_cause(data, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = train(data, tmp_path, *QUICK, ok=False, preexec_fn=limit)
    assert f"cannot write a checkpoint in {tmp_path}: File too large" in result.stderr
    assert "Traceback" not in result.stdout


def test_interactive_prints_the_objects_of_each_line(data, trained, gold):
    checkpoint = trained[0] / "checkpoint_best.pt"
    records = Extractor.load(checkpoint).extract([record.text for record in formats.read(gold)])
    typed = "".join(record.text + "\n" for record in records)
    result = run("fairseq-interactive", data, *PLUGIN, "--path", checkpoint, "--buffer-size", 8, input=typed)
    lines = [line.split("\t")[2] for line in result.stdout.splitlines() if line.startswith("H-")]
    assert lines == ["{" + ", ".join(map(str, record.objects)) + "}" for record in records]


def test_generation_needs_no_backbone(data, trained, tmp_path):
    moved = shutil.copytree(data, tmp_path / "data")
    manifest = moved / "setie-data.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"backbone": str(tmp_path / "gone")}))
    assert f1(generate(moved, trained[0] / "checkpoint_best.pt")[-1]) > 50


def test_a_checkpoint_stores_what_validation_tuned(trained):
    assert storage.load(trained[0] / "checkpoint_best.pt").config.calibration != Calibration()


def test_an_export_is_self_contained(trained, tmp_path):
    run("setie", "export", trained[0] / "checkpoint_best.pt", tmp_path / "model")
    assert {path.suffix for path in (tmp_path / "model").iterdir()} == {".json", ".md", ".safetensors"}
    for name in "setie-model.json", "README.md":
        assert str(tmp_path.parent) not in (tmp_path / "model" / name).read_text()
    texts = ["The soup was cold.", ""]
    assert Extractor.load(tmp_path / "model").extract(texts) == Extractor.load(
        trained[0] / "checkpoint_best.pt"
    ).extract(texts)


def test_a_resumed_run_equals_an_unbroken_one(prepare, bart, tmp_path):
    data = prepare("--backbone", bart, "--sampling", "random", "--orderings", 1)
    flags = ["--disable-validation", "--batch-size", 4, "--total-num-update", 12, "--cpu"]
    train(data, tmp_path / "whole", *flags, "--max-update", 12)
    for updates in (3, 5, 12):  # within an epoch, and then at its end
        train(data, tmp_path / "broken", *flags, "--max-update", updates)
    whole, broken = (storage.load(tmp_path / name / "checkpoint_last.pt").weights for name in ("whole", "broken"))
    torch.testing.assert_close(broken, whole, atol=0, rtol=0)


def test_each_loss_is_the_one_named(data, prepare, bart, tmp_path):
    def loss(data, name):
        flags = ["--loss", name, "--no-save", "--disable-validation", "--max-update", 1, "--batch-size", 32]
        return float(logged(train(data, tmp_path, *flags, "--max-tokens", 10**6), "train")[0]["train_loss"])

    losses = {name: loss(data, name) for name in ("set", "seq2seq", "uniform", "setrnn")}
    assert losses["set"] < losses["seq2seq"] < losses["uniform"] < losses["setrnn"]
    assert losses["seq2seq"] == loss(prepare("--backbone", bart, "--orderings", 1), "set")


@pytest.mark.parametrize("shaping", [[], ["--reward-shaping"]])
def test_seq2set_fine_tunes_a_trained_model(data, trained, tmp_path, shaping):
    start = trained[0] / "checkpoint_best.pt"
    result = train(
        data, tmp_path, "--criterion", "seq2set", *shaping, "--start-from", start, "--max-epoch", 1, "--lr", 1e-5
    )
    assert float(logged(result, "train")[0]["train_gnorm"]) > 0
    assert float(logged(result, "valid")[0]["valid_f1"]) > 50


def test_another_schema_and_target_need_start_from(prepare, bart, trained, tmp_path):
    other, earlier = prepare("--backbone", bart, "--target", "rebel"), trained[0] / "checkpoint_last.pt"
    assert "--start-from" in train(other, trained[0], *QUICK, ok=False).stderr
    train(other, tmp_path, *QUICK, "--start-from", earlier, "--lr", 0)
    name = "encoder.layers.0.attention.project.weight"
    assert torch.equal(storage.load(tmp_path / "checkpoint_last.pt").weights[name], storage.load(earlier).weights[name])


def test_a_stock_transformer_learns_a_text_target_with_its_own_sentencepiece(prepare, gold, tmp_path):
    data = prepare("--backbone", "none", "--target", "rebel")
    flags = ["--max-epoch", 70, "--lr", 5e-3, "--batch-size", 8, "--validate-interval", 70, "--save-interval", 70]
    best = float(logged(train(data, tmp_path, *STOCK, *flags), "valid")[-1]["valid_f1"])
    assert best > 50
    assert f1(generate(data, tmp_path / "checkpoint_best.pt", "--records", tmp_path / "generated.jsonl")[-1]) == best
    run("setie", "export", tmp_path / "checkpoint_best.pt", tmp_path / "model")
    assert str(tmp_path.parent) not in (tmp_path / "model" / "setie-model.json").read_text()
    extracted = Extractor.load(tmp_path / "model").extract(formats.read(gold))
    for ours, generated in zip(extracted, formats.read(tmp_path / "generated.jsonl"), strict=True):
        assert list(map(str, ours.objects)) == list(map(str, generated.objects))


def test_fairseqs_own_optimizers_and_schedules_still_work(data, tmp_path):
    flags = ["--optimizer", "sgd", "--weight-decay", 0.1, "--lr-scheduler", "inverse_sqrt", "--warmup-updates", 4]
    result = train(data, tmp_path, *QUICK, *flags, "--lr", 0.1, "--no-save", "--num-workers", 1)
    assert float(logged(result, "train")[0]["train_lr"]) == pytest.approx(0.05)


def test_the_default_schedule_fits_the_data(trained):
    cfg = torch.load(trained[0] / "checkpoint_last.pt")["cfg"]
    assert (cfg["lr_scheduler"]["total_num_update"], cfg["lr_scheduler"]["warmup_updates"]) == (180, 10)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fp16"], "--precision bf16"),
        (["--criterion", "cross_entropy"], "needs --criterion set_loss"),
        (STOCK, "needs --arch setie"),
    ],
)
def test_what_cannot_work_is_refused(data, tmp_path, flags, message):
    assert message in train(data, tmp_path, *QUICK, *flags, ok=False).stderr


def test_orderings_shows_each_share(trained, gold):
    result = run("setie", "orderings", trained[0] / "checkpoint_best.pt", gold, "--orderings", 2)
    rows = [line.split("\t") for line in result.stdout.splitlines()]
    assert [row[0] for row in rows] == [record.id for record in formats.read(gold) if len(record.objects) > 1]
    assert all(float(first) + float(second) == pytest.approx(1, abs=0.002) for _, first, second in rows)
    assert f"of {len(rows)} sets" in result.stderr
