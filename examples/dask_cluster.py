"""Reading a folder, a grid search and batch prediction on a Dask cluster, through joblib.

Dask starts each worker with a BLAS limit of 1, and softspan's default `n_jobs` follows that limit,
so nothing is oversubscribed. Give `Client` a scheduler's address to go beyond this machine; the
workers must then see the folder at the same path. `softspan.Network()` may stand for the features.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
from dask.distributed import Client
from PIL import Image
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info

import softspan
from softspan.datasets import digit_sets


def blas_limit() -> int:
    softspan.GCMSM()  # loads the BLAS that a task uses
    return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def write_digits(folder: Path) -> None:
    for number, (frames, digit) in enumerate(zip(*digit_sets(), strict=True)):
        (of_set := folder / str(digit) / f"set{number}").mkdir(parents=True)
        for index, frame in enumerate(frames):
            Image.fromarray(frame).save(of_set / f"{index}.png")


def main(folder: Path) -> None:
    write_digits(folder)
    features = softspan.ImageFeatures("pixels", 8)
    local_sets, labels = softspan.load_folder(folder, features)
    search = GridSearchCV(softspan.GCMSM(), {"m": [2, 3, 5]}, cv=3)
    local_scores = search.fit(local_sets, labels).cv_results_["mean_test_score"]

    cluster = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, joblib.parallel_config(backend="dask", n_jobs=-1):
        sets, labels = softspan.load_folder(folder, features)  # the workers decode and extract
        scores = search.fit(sets, labels).cv_results_["mean_test_score"]
        model = search.best_estimator_
        batches = joblib.Parallel()(
            joblib.delayed(model.predict)(sets[i : i + 50]) for i in range(0, len(sets), 50)
        )
        limits = set(cluster.run(blas_limit).values())

    print("same features:", np.array_equal(sets, local_sets))
    print("same search scores:", np.array_equal(scores, local_scores))
    print("same predictions:", np.array_equal(np.concatenate(batches), model.predict(sets)))
    print("threads a worker:", limits)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
