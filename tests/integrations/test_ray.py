"""The job of examples/ray_job.py, on a Ray that stays on this machine."""

import json
import os
import runpy
import signal

import pyarrow.parquet
import pytest
from tiny import ROOT

from fairseq_setie import Extractor

ROWS = 1500


@pytest.fixture(scope="module")
def extract_parquet(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on Linux too, this keeps Ray to loopback
        import ray

        # Even with the dashboard and usage statistics off, this server asks metadata addresses which cloud it is in.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        ray.init("local", num_cpus=3, num_gpus=0, include_dashboard=False, object_store_memory=200 * 2**20)
        yield runpy.run_path(str(ROOT / "examples" / "ray_job.py"))["extract_parquet"]
        ray.shutdown()


def test_no_row_is_lost_or_repeated_when_a_worker_is_killed(extract_parquet, spans_model, tmp_path):
    class Doomed:
        """An extractor whose process is killed in the middle of the first batch to hold "fatal"."""

        def __init__(self, extractor):
            self.extractor = extractor

        def extract(self, texts):
            records = self.extractor.extract(texts)
            (tmp_path / f"{os.getpid()}.worker").touch()
            if any(record.text == "fatal" for record in records) and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return records

    texts = [{0: "Ana runs", 1: "In Bergen 😀", 2: None}.get(row % 50, "") for row in range(ROWS)]
    texts[ROWS - 7] = "fatal"
    pyarrow.parquet.write_table(pyarrow.table({"row": range(ROWS), "Review": texts}), tmp_path / "in.parquet")
    extractor, paths = Extractor.load(spans_model, "cpu"), (str(tmp_path / "in.parquet"), str(tmp_path / "out"))
    extract_parquet(Doomed(extractor), *paths, column="Review", workers=2)

    assert (tmp_path / "killed").exists()
    assert len(list(tmp_path.glob("*.worker"))) >= 2
    out = pyarrow.parquet.read_table(tmp_path / "out").sort_by("row").to_pydict()
    assert (out["row"], out["Review"]) == (list(range(ROWS)), texts)
    expected = {text: extractor.extract(text or "")[0].to_dict()["objects"] for text in set(texts)}
    assert expected["Ana runs"]
    for text, objects in zip(texts, out["objects"], strict=True):
        assert [item["arguments"] for item in json.loads(objects)] == [item["arguments"] for item in expected[text]]

    with pytest.raises(ValueError, match="already exists"):
        extract_parquet(extractor, *paths, column="Review")
    with pytest.raises(SystemExit, match="no column 'text'"):
        extract_parquet(extractor, *paths)
    with pytest.raises(SystemExit, match="fewer --workers"):
        extract_parquet(extractor, *paths, column="Review", workers=3)
