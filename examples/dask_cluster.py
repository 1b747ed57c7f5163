"""Fit and tag from Parquet to Parquet on Dask. Needs the dask and datasets extras.

For a real cluster, give Client your scheduler's address, and use paths that all workers reach.
"""

import tempfile

import dask
import dask.dataframe as dd
import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster
from sklearn.base import clone

from skhmm import HMMTagger, merge
from skhmm.datasets import load_peoples_daily


def count(estimator, part):
    # Unlike fit, partial_fit leaves the smoothing until a model first predicts.
    return clone(estimator).partial_fit(part["tokens"], part["tags"]) if len(part) else None


def add(models):
    models = [model for model in models if model is not None]
    return merge(models) if models else None


def fit(estimator, source):
    """Count each partition, and merge the counts four at a time."""
    frame = dd.read_parquet(source, columns=["tokens", "tags"], dtype_backend="pyarrow")
    models = [dask.delayed(count)(estimator, part) for part in frame.to_delayed()]
    while len(models) > 1:
        models = [dask.delayed(add)(models[at : at + 4]) for at in range(0, len(models), 4)]
    return models[0].compute()


def decode(model, part, path):
    # DataFrame.to_parquet would note types of list that pandas' own default reader refuses.
    table = pa.Table.from_pandas(part, preserve_index=False).replace_schema_metadata()
    with fsspec.open(path, "wb") as file:
        pq.write_table(table.append_column("predicted", model.predict_arrow(table["tokens"])), file)


def tag(model, source, target):
    """Copy each partition to a file of its own, with one more column."""
    parts = dd.read_parquet(source, dtype_backend="pyarrow").to_delayed()
    # As a task, the model reaches each worker once, and outlives a worker that dies.
    sent, task = dask.delayed(model, traverse=False), dask.delayed(decode)
    dask.compute([task(sent, part, f"{target}/{n:06}.parquet") for n, part in enumerate(parts)])


def main():
    X, y = load_peoples_daily("train")
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster), tempfile.TemporaryDirectory() as folder:
        corpus = pa.table({"tokens": X[:2000], "tags": y[:2000]})
        pq.write_to_dataset(corpus, f"{folder}/in", max_rows_per_file=400, row_group_size=400)
        tag(fit(HMMTagger(), f"{folder}/in"), f"{folder}/in", f"{folder}/out")
        print(dd.read_parquet(f"{folder}/out", dtype_backend="pyarrow").head(3))


# Dask's worker processes import this file.
if __name__ == "__main__":
    main()
