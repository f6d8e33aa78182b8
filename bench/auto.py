"""Auto's speed against Blend on the twelve tasks, and its growth with the number of sets.

python bench/auto.py [speed] [growth]
"""

import sys
import warnings
from functools import partial

import numpy as np

import softspan
from blend import Blend
from markdown_table import print_header, print_row
from public_data import data_folder
from tasks import tasks
from timing import duration, machine, race

COUNTS = (50, 500, 5_000, 50_000)


def speed() -> None:
    print_header(["task", "fit", "Blend", "ratio", "predict", "Blend", "ratio"])
    for name, (split, *_) in tasks(data_folder()).items():
        models = softspan.Auto(), Blend()
        fits = race(*(partial(model.fit, split.train, split.train_labels) for model in models))
        queries = race(*(partial(model.predict, split.test) for model in models))
        cells = [name]
        for ours, theirs in (fits, queries):
            ratio = theirs.median / ours.median
            cells += [duration(ours.median), duration(theirs.median), f"{ratio:.1f}x"]
        print_row(cells)


def growth() -> None:
    print_header(["classes", "frames × features", *(f"{count:,} sets" for count in COUNTS)])
    rng = np.random.default_rng(0)
    for frames, features in ((10, 32), (20, 128)):
        for many in (False, True):
            times = []
            for count in COUNTS:
                labels = np.arange(count) % (count // 5 if many else 2)
                sets = rng.standard_normal((count, frames, features), np.float32)
                sets += rng.standard_normal((labels.max() + 1, 1, features), np.float32)[labels]
                times.append(race(partial(softspan.Auto().fit, sets, labels), rounds=3)[0].median)
            classes = "one for 5 sets" if many else 2
            print_row([classes, f"{frames} × {features}", *map(duration, times)])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(machine())
    for part in sys.argv[1:] or ("speed", "growth"):
        print()
        {"speed": speed, "growth": growth}[part]()
