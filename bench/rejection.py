"""False accepts and recognition, on objects that calibration never saw.

    SOFTSPAN_DATA=... python bench/rejection.py [--rate 0.05] [--data orl ...] [--methods pss ...]

Each draw deals the objects into known ones (a half), strangers for calibration (a quarter) and
strangers for the test (a quarter). No image serves in two of training, calibration and test.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import public_data
import softspan
import tasks
from markdown_table import print_header, print_row

WAYS = ("with strangers", "without", "training sets alone")
STILL_FRAMES = 30

Sets = Sequence[np.ndarray]


class Recordings(NamedTuple):
    """One object's sets."""

    train: Sets
    calibrate: Sets
    as_stranger: Sets  # to calibrate on
    queries: dict[str, Sets]  # by kind


class Protocol(NamedTuple):
    objects: list[Recordings]
    calibrating: slice = slice(None)  # of the known objects
    tested: slice = slice(None)


def runs(frames: np.ndarray, length: int, step: int) -> list[np.ndarray]:
    """Windows that go round the frames."""
    return [np.roll(frames, -start, 0)[:length] for start in range(0, len(frames), step)]


def queries_of(images: np.ndarray, lengths: Sequence[int], step: int) -> dict[str, Sets]:
    """A still object is one image with a camera's noise."""
    noise = np.random.default_rng(0).normal(0, 2, (STILL_FRAMES, images.shape[1]))
    still = [(image + noise).round().clip(0, 255) for image in images[::step]]
    return {"still": still} | {str(length): runs(images, length, step) for length in lengths}


def coil20(folder: Path) -> Protocol:
    """Every third view trains, calibrates or tests; calibration sets have 8 views."""
    objects = []
    for views in public_data.coil20_images(folder):
        held_out, queries = runs(views[1::3], 8, 2), queries_of(views[2::3], [1, 3, 8, 24], 3)
        objects.append(Recordings(np.split(views[::3], 2), held_out, held_out, queries))
    return Protocol(objects)


def orl(folder: Path) -> Protocol:
    """Five images train. The other five calibrate for half of the known people, and test the rest.

    A stranger calibrates with runs of five of all ten images.
    """
    objects = [
        Recordings(
            [face[:5]], runs(face[5:], 5, 1), runs(face, 5, 2), queries_of(face[5:], [1, 3, 5], 1)
        )
        for face in public_data.orl_images(folder)
    ]
    return Protocol(objects, slice(0, None, 2), slice(1, None, 2))


def from_task(name: str, folder: Path) -> Protocol:
    """A class's test sets calibrate and test by turns."""
    split = tasks.tasks(folder)[name][0]
    objects = []
    for label in np.unique(split.test_labels):
        train = [split.train[i] for i in np.flatnonzero(split.train_labels == label)]
        rest = [split.test[i] for i in np.flatnonzero(split.test_labels == label)]
        objects.append(Recordings(train, rest[1::2], rest[1::2], {"whole sets": rest[::2]}))
    return Protocol(objects)


PROTOCOLS: dict[str, Callable[[Path], Protocol]] = {
    "coil20": coil20,
    "orl": orl,
    "speakers": partial(from_task, "speakers"),
    "signs": partial(from_task, "signs, 3 tracks"),
    "grocery": partial(from_task, "grocery"),
}


class ClassMean:
    """The rival: a threshold on the cosine to the nearest class mean."""

    def fit(self, sets: Sets, labels: np.ndarray) -> "ClassMean":
        self.classes, directions = np.unique(labels), np.array(list(map(self.direction, sets)))
        self.means = np.array([self.direction(directions[labels == c]) for c in self.classes])
        return self

    @staticmethod
    def direction(frames: np.ndarray) -> np.ndarray:
        mean = np.mean(frames / np.linalg.norm(frames, axis=1, keepdims=True), 0)
        return mean / np.linalg.norm(mean)

    def calibrate(self, sets: Sets, labels: np.ndarray, false_accept_rate: float) -> None:
        strangers = np.flatnonzero(~np.isin(labels, self.classes))
        best = [np.max(self.means @ self.direction(sets[i])) for i in strangers]
        self.threshold = np.quantile(best, 1 - false_accept_rate, method="weibull")

    def classify(self, frames: np.ndarray) -> softspan.Match:
        cosines = self.means @ self.direction(frames)
        best, nearest = cosines.max(), self.classes[cosines.argmax()]
        return softspan.Match(nearest if best > self.threshold else None, best, None, 0, nearest, 0)


def gather(
    protocol: Protocol, chosen: np.ndarray, sets_of: Callable[[Recordings], Sets]
) -> tuple[list[np.ndarray], np.ndarray]:
    parts = [sets_of(protocol.objects[i]) for i in chosen]
    return [frames for part in parts for frames in part], chosen.repeat(list(map(len, parts)))


def draw(protocol: Protocol, make: Callable[[], Any], rate: float, way: str, seed: int) -> Any:
    """(2, kinds of query): per cent of strangers accepted, and of known objects named."""
    objects = np.random.default_rng(seed).permutation(len(protocol.objects))
    known, seen, unseen = np.split(objects, [len(objects) // 2, 3 * len(objects) // 4])
    model = make().fit(*gather(protocol, known, lambda one: one.train))
    sets, labels = gather(protocol, known[protocol.calibrating], lambda one: one.calibrate)
    if way == "with strangers":
        others, names = gather(protocol, seen, lambda one: one.as_stranger)
        sets, labels = sets + others, np.r_[labels, names]
    held_out = () if way == "training sets alone" else (sets, labels)
    model.calibrate(*held_out, false_accept_rate=rate)
    accepted, named = [], []
    for kind in protocol.objects[0].queries:
        ask = partial(gather, protocol, sets_of=lambda one, kind=kind: one.queries[kind])
        accepted.append(np.mean([model.classify(q).label is not None for q in ask(unseen)[0]]))
        pairs = zip(*ask(known[protocol.tested]), strict=True)
        named.append(np.mean([model.classify(query).label == label for query, label in pairs]))
    return 100 * np.array([accepted, named])


def measure(protocol: Protocol, make: Callable[[], Any], rate: float, way: str, draws: int) -> Any:
    """(draws, 2, kinds of query)."""
    return np.array([draw(protocol, make, rate, way, seed) for seed in range(draws)])


def main() -> None:
    kinds = {**softspan.METHODS, "class-mean": ClassMean}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rate", type=float, default=0.05, help="false accepts asked for")
    parser.add_argument("--draws", type=int, default=40)
    parser.add_argument("--data", nargs="+", choices=PROTOCOLS, default=["coil20", "orl"])
    parser.add_argument("--methods", nargs="+", choices=kinds, default=["auto", "gcmsm"])
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    options = parser.parse_args()
    for name in options.data:
        protocol = PROTOCOLS[name](public_data.data_folder())
        print(f"\n{name}, {options.rate:.0%} asked for, {options.draws} draws.")
        print("Per cent of strangers accepted / of known objects named, by the query's views:\n")
        print_header(["method", "calibrated", *protocol.objects[0].queries, "worst draw"])
        for make in map(kinds.get, options.methods):
            for way in WAYS[:1] if make is ClassMean else options.ways:
                found = measure(protocol, make, options.rate, way, options.draws)
                cells = (f"{accepted:.1f} / {named:.1f}" for accepted, named in found.mean(0).T)
                print_row([make.__name__, way, *cells, found[:, 0].max()])


if __name__ == "__main__":
    main()
