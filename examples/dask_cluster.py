"""A grid search and batch prediction on a Dask cluster, through joblib.

Dask starts each worker with a BLAS limit of 1, and softspan's default `n_jobs` follows that limit,
so nothing is oversubscribed. Give `Client` a scheduler's address to go beyond this machine.
"""

import joblib
import numpy as np
from dask.distributed import Client
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info

import softspan
from softspan.datasets import digit_sets


def blas_limit() -> int:
    softspan.GCMSM()  # loads the BLAS that a task uses
    return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def main() -> None:
    sets, labels = digit_sets()
    search = GridSearchCV(softspan.GCMSM(), {"m": [2, 3, 5]}, cv=3)
    local_scores = search.fit(sets, labels).cv_results_["mean_test_score"]

    cluster = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, joblib.parallel_config(backend="dask", n_jobs=-1):
        scores = search.fit(sets, labels).cv_results_["mean_test_score"]
        model = search.best_estimator_
        batches = joblib.Parallel()(
            joblib.delayed(model.predict)(sets[i : i + 50]) for i in range(0, len(sets), 50)
        )
        limits = set(cluster.run(blas_limit).values())

    print("same search scores:", np.array_equal(scores, local_scores))
    print("same predictions:", np.array_equal(np.concatenate(batches), model.predict(sets)))
    print("threads a worker:", limits)


if __name__ == "__main__":
    main()
