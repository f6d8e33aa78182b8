"""What gCMSM's `class_vectors` costs in accuracy and saves in time, on real data.

SOFTSPAN_DATA=... python bench/large_classes.py
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
from sklearn.model_selection import GroupKFold

import softspan
from markdown_table import print_header, print_row
from public_data import data_folder
from tasks import Task, accuracy, folds, split, vectors
from timing import duration


def stacked(frames: np.ndarray) -> np.ndarray:
    """Each frame beside nine earlier ones, two apart."""
    return np.hstack([frames[np.maximum(np.arange(len(frames)) - 2 * k, 0)] for k in range(10)])


def problems(data: Path) -> Iterator[tuple[str, Task, str | None]]:
    sets, z = vectors(data, "fsdd")
    for form, chosen, kernel in (("RBF", sets, "rbf"), ("stacked", list(map(stacked, sets)), None)):
        halves = [split(chosen, z["labels"], train) for train in (z["train"], ~z["train"])]
        yield f"speakers, {form}", halves, kernel
        yield (
            f"spoken digits, {form}",
            folds(chosen, z["digit"], GroupKFold(3), z["labels"]),
            kernel,
        )
    sets, z = vectors(data, "myo-emg")
    halves = [split(sets, z["labels"], train) for train in (z["train"], ~z["train"])]
    yield "EMG of all subjects, RBF", halves, "rbf"


def main() -> None:
    print_header(["data", "default", "fit", "every vector", "fit", "gMSM's fit"])
    for name, task, kernel in problems(data_folder()):
        cells: list[float | str] = []
        for make in (softspan.GCMSM, partial(softspan.GCMSM, class_vectors=0), softspan.GMSM):
            if make is not softspan.GMSM:
                cells.append(accuracy(partial(make, kernel=kernel), task))
            start = perf_counter()
            make(kernel=kernel).fit(task[0].train, task[0].train_labels)
            cells.append(duration(perf_counter() - start))
        print_row([name, *cells])


if __name__ == "__main__":
    main()
