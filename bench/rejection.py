"""False accepts and recognition by query length, on objects that calibration never saw.

    SOFTSPAN_DATA=... python bench/rejection.py [--rate 0.05] [--methods gcmsm pss ...]

Each draw deals the objects into known ones (a half), strangers for calibration (a quarter) and
strangers for the test (a quarter). No image serves in two of training, calibration and test.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import public_data
import softspan
from markdown_table import print_header, print_row

QUERIES = 8  # of each object at each length


class Protocol(NamedTuple):
    """Which of an object's images serve for what. Sets are given as their images' indices."""

    images: np.ndarray  # (objects, images, pixels)
    train: Sequence[np.ndarray]
    calibrate: Sequence[np.ndarray]
    test: np.ndarray
    calibrate_stranger: Sequence[np.ndarray]
    lengths: Sequence[int]
    calibrating: slice = slice(None)  # of the known objects
    tested: slice = slice(None)


def runs(views: np.ndarray, length: int, step: int) -> list[np.ndarray]:
    """Windows that go round the views."""
    return [np.roll(views, -start)[:length] for start in range(0, len(views), step)]


def coil20(folder: Path) -> Protocol:
    """Every third view trains, calibrates or tests; calibration sets have 8 views."""
    train, calibrate, test = (np.arange(first, 72, 3) for first in range(3))
    sets = runs(calibrate, 8, 2)
    images = public_data.coil20_images(folder)
    return Protocol(images, np.split(train, 2), sets, test, sets, [1, 3, 8, 16, 24])


def orl(folder: Path) -> Protocol:
    """Five images train. The other five calibrate for half of the known people, and test the rest.

    A stranger calibrates with runs of five of all ten images.
    """
    train, rest = np.split(np.arange(10), 2)
    images, strangers = public_data.orl_images(folder), runs(np.arange(10), 5, 2)
    halves = slice(0, None, 2), slice(1, None, 2)
    return Protocol(images, [train], runs(rest, 5, 1), rest, strangers, [1, 2, 3, 5], *halves)


def gather(protocol: Protocol, objects: np.ndarray, sets: Sequence[np.ndarray]) -> tuple[list, Any]:
    return [protocol.images[o, s] for o in objects for s in sets], objects.repeat(len(sets))


def draw(
    protocol: Protocol, make: Callable[[], Any], rate: float, strangers: bool, seed: int
) -> np.ndarray:
    """(2, lengths): per cent of strangers accepted, and of known objects given their label."""
    objects = np.random.default_rng(seed).permutation(len(protocol.images))
    known, seen, unseen = np.split(objects, [len(objects) // 2, 3 * len(objects) // 4])
    model = make().fit(*gather(protocol, known, protocol.train))
    sets, labels = gather(protocol, known[protocol.calibrating], protocol.calibrate)
    if strangers:
        others, names = gather(protocol, seen, protocol.calibrate_stranger)
        sets, labels = sets + others, np.r_[labels, names]
    model.calibrate(sets, labels, false_accept_rate=rate)
    accepted, recognised = [], []
    for length in protocol.lengths:
        windows = runs(protocol.test, length, max(1, len(protocol.test) // QUERIES))
        queries, _ = gather(protocol, unseen, windows)
        accepted.append(np.mean([model.classify(query).label is not None for query in queries]))
        pairs = zip(*gather(protocol, known[protocol.tested], windows), strict=True)
        recognised.append(np.mean([model.classify(query).label == label for query, label in pairs]))
    return 100 * np.array([accepted, recognised])


def measure(
    protocol: Protocol, make: Callable[[], Any], rate: float, strangers: bool, draws: int
) -> np.ndarray:
    return np.mean([draw(protocol, make, rate, strangers, seed) for seed in range(draws)], axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rate", type=float, default=0.05, help="false accepts asked for")
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--methods", nargs="+", choices=softspan.METHODS, default=["gcmsm"])
    options = parser.parse_args()
    for name, load in (("COIL-20", coil20), ("ORL", orl)):
        protocol = load(public_data.data_folder())
        print(f"\n{name}, {options.rate:.0%} asked for, {options.draws} draws.")
        print("Per cent of strangers accepted / of known objects recognised, by query length:\n")
        print_header(["method", "calibrated", *map(str, protocol.lengths)])
        for method in options.methods:
            make = softspan.METHODS[method]
            for strangers in (True, False):
                found = measure(protocol, make, options.rate, strangers, options.draws)
                how = "with strangers" if strangers else "without"
                print_row([make.__name__, how, *(f"{a:.1f} / {r:.1f}" for a, r in found.T)])


if __name__ == "__main__":
    main()
