"""Extract from Parquet to Parquet on a Ray cluster. Each row gains a column `objects`, with its objects as JSON."""

import argparse
import json

import pyarrow.dataset
import ray.data

from fairseq_setie import Extractor


class AddObjects:
    """One worker. It unpickles the extractor once, and then takes batch after batch."""

    def __init__(self, extractor, column):
        self.extractor, self.column = extractor, column

    def __call__(self, table):
        records = self.extractor.extract(text or "" for text in table[self.column].to_pylist())
        objects = [json.dumps(record.to_dict()["objects"], ensure_ascii=False) for record in records]
        return table.append_column("objects", pyarrow.array(objects, pyarrow.string()))


def extract_parquet(extractor, source, out, column="text", workers=2, cpus=1, gpus=0):
    names = pyarrow.dataset.dataset(source).schema.names
    if column not in names:
        raise SystemExit(f"there is no column {column!r}; give --column the one that holds the text: {names}")
    if "objects" in names:
        raise SystemExit("the input already has a column 'objects'; rename it")
    cluster = ray.cluster_resources()
    if workers * cpus >= cluster.get("CPU", 0) or workers * gpus > cluster.get("GPU", 0):  # Ray would wait for ever
        raise SystemExit(f"give fewer --workers: they must fit in {cluster}, and leave a CPU to read and write")
    # Small blocks spread even one file over the workers, and little is done again when a worker dies.
    rows = ray.data.read_parquet(source).repartition(target_num_rows_per_block=512)
    rows.map_batches(
        AddObjects,
        fn_constructor_args=(extractor, column),
        compute=ray.data.ActorPoolStrategy(size=workers),
        batch_size=None,
        batch_format="pyarrow",
        num_cpus=cpus,
        num_gpus=gpus,
    ).write_parquet(out, mode="error")  # by default, a second run would add every row again


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model's folder, at the same path on every machine, or its name on the hub")
    parser.add_argument("source", help="a Parquet file, or a folder of them")
    parser.add_argument("out", help="a folder that does not exist yet")
    parser.add_argument("--column", default="text", help="the column that holds the text (default: text)")
    parser.add_argument("--workers", type=int, default=2, help="copies of the model (default: 2)")
    parser.add_argument("--cpus", type=int, default=1, help="cores for each worker (default: 1)")
    parser.add_argument("--gpus", type=float, default=0, help="GPUs for each worker (default: 0)")
    args = vars(parser.parse_args())
    ray.init()
    extract_parquet(Extractor.load(args.pop("model")), **args)
