"""Fit shards, search and decode on Dask. Needs the dask and datasets extras.

For a real cluster, give Client your scheduler's address.
"""

from distributed import Client, LocalCluster
from joblib import Parallel, delayed, parallel_config
from sklearn.model_selection import GridSearchCV

from skhmm import HMMTagger, merge
from skhmm.datasets import load_peoples_daily


def main():
    X, y = load_peoples_daily("train")
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster), parallel_config(backend="dask", n_jobs=2):
        search = GridSearchCV(HMMTagger(), {"smoothing": [0.5, 1, 2]}, cv=2, refit=False)
        best = search.fit(X[:500], y[:500]).best_params_
        print(best)

        shards = [slice(0, 1000), slice(1000, 2000)]
        tagger = merge(Parallel()(delayed(HMMTagger(**best).fit)(X[s], y[s]) for s in shards))
        print(f"Held-out accuracy: {tagger.score(X[2000:7000], y[2000:7000]):.2%}")


# Dask's worker processes import this file.
if __name__ == "__main__":
    main()
