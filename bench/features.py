"""Accuracy of default gCMSM with each kind of image features, and the time to extract a frame.

    python bench/features.py accuracy
    python bench/features.py speed

SOFTSPAN_DATA names the folder of public data sets.
"""

import argparse
import shutil
import tempfile
import timeit
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold

import public_data
import softspan
from public_data import Split
from softspan.datasets import load_eth80

Sets = Sequence[np.ndarray]
Protocol = Callable[[Sets], list[Split]]

KINDS = ("pixels", "gradients")
# No choice of features was judged on the splits that this seed gives.
FRESH_SEED = 2718


def eth80_in_colour(folder: Path, masks: bool) -> tuple[Sets, np.ndarray, np.ndarray]:
    """The 64 x 64 views of each object, the labels, and the 20 folds' masks of training objects."""
    with tempfile.TemporaryDirectory() as unpacked:
        shutil.unpack_archive(folder / "eth80-64.tar.gz", unpacked, filter="data")
        objects = load_eth80(unpacked, masks=masks)
    views = dict(zip(objects.names, objects.sets, strict=True))
    with np.load(folder / "eth80-32.npz") as file:
        return [views[name] for name in file["objects"]], file["labels"], file["train"]


def folds(sets: Sets, labels: np.ndarray, train: Iterable[np.ndarray]) -> list[Split]:
    return [public_data.split_sets(sets, labels, mask) for mask in train]


def fresh_masks(labels: np.ndarray) -> list[np.ndarray]:
    halves = RepeatedStratifiedKFold(n_splits=2, n_repeats=50, random_state=FRESH_SEED)
    return [np.isin(np.arange(len(labels)), train) for train, _ in halves.split(labels, labels)]


def rotations(sets: Sets, step: int, train: slice, test: slice, query: int) -> list[Split]:
    """One training set a class, against queries of `query` frames, from every `step`-th frame."""
    splits, labels = [], np.arange(len(sets))
    for start in range(0, len(sets[0]), step):
        turned = np.roll(sets, -start, axis=1)
        queries = list(turned[:, test].reshape(-1, query, turned.shape[-1]))
        test_labels = labels.repeat(len(queries) // len(sets))
        splits.append(Split(list(turned[:, train]), labels, queries, test_labels))
    return splits


# 12 consecutive views train. Queries are arcs of 6 views, at least 35 degrees from any of those.
coil20_protocol = partial(rotations, step=12, train=slice(12), test=slice(18, 66), query=6)
# Two images of a person train, and the other eight are queries in pairs.
orl_protocol = partial(rotations, step=2, train=slice(2), test=slice(2, 10), query=2)


def accuracy(splits: list[Split], classifier: Callable[[], Any] = softspan.GCMSM) -> float:
    """Per cent."""
    scores = [
        classifier().fit(s.train, s.train_labels).score(s.test, s.test_labels) for s in splits
    ]
    return 100 * float(np.mean(scores))


def print_accuracy(name: str, images: Sets, protocol: Protocol) -> None:
    vectors = [softspan.ImageFeatures(kind).transform(images) for kind in KINDS]
    print(f"{name:36}" + "".join(f"{accuracy(protocol(v)):10.2f}" for v in vectors), flush=True)


def report_accuracy() -> None:
    folder = public_data.data_folder()
    print(" " * 36 + "".join(f"{kind:>10}" for kind in KINDS))
    for masks in (True, False):
        images, labels, train = eth80_in_colour(folder, masks)
        name = f"ETH-80, {'masked' if masks else 'unmasked'}"
        for splits in (train, fresh_masks(labels)):
            protocol = partial(folds, labels=labels, train=splits)
            print_accuracy(f"{name}, {len(splits)} folds", images, protocol)
    coil20 = public_data.coil20_images(folder).reshape(20, 72, 32, 32)
    print_accuracy("COIL-20", coil20, coil20_protocol)
    orl = public_data.orl_images(folder, size=None).reshape(40, 10, 112, 92)
    print_accuracy("ORL", orl, orl_protocol)


def report_speed() -> None:
    random = np.random.default_rng(0)
    print(f"{'microseconds a uint8 frame':28}" + "".join(f"{kind:>10}" for kind in KINDS))
    for shape in [(64, 64), (64, 64, 3), (256, 256, 3), (1080, 1920, 3), (3000, 4000, 3)]:
        # More than a processor's cache holds, as frames fresh from a decoder are.
        count = min(2000, 200_000_000 // int(np.prod(shape)))
        frames = random.integers(0, 256, (count, *shape), np.uint8)
        times = []
        for kind in KINDS:
            extract = partial(softspan.ImageFeatures(kind).extract, frames)
            times.append(min(timeit.repeat(extract, number=1, repeat=7)) / count)
        print(f"{shape!s:28}" + "".join(f"{1e6 * time:10.1f}" for time in times))


if __name__ == "__main__":
    reports = {"accuracy": report_accuracy, "speed": report_speed}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("report", choices=reports)
    reports[parser.parse_args().report]()
