"""gCMSM beside yardstick.Tuned, through Python: the headline table, then the scaling curves.

    SOFTSPAN_DATA=... python bench/speed.py [ROW...] [--threads N]

Each row runs in a process of its own, so that its peak memory is its own. With no row named, all
of them run, and bench/scaling.py after them.
"""

import argparse
import multiprocessing
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np
from threadpoolctl import threadpool_limits

import public_data
import scaling
import softspan
from generated import make_sets
from markdown_table import print_header, print_row
from public_data import Split
from timing import machine, peak_megabytes, race
from yardstick import Tuned


@dataclass
class Contest:
    ours: Callable[[], object]
    tuned: Callable[[], object]
    rounds: int = 5
    flops: float = 0  # of the products that our route cannot avoid
    streamed: float = 0  # bytes that it must read


def eth80() -> Split:
    return public_data.eth80(public_data.data_folder())[0]


def generated(classes: int, sets: int, frames: int, features: int, queries: int) -> Split:
    data, labels = make_sets(classes, sets + -(-queries // classes), frames, features)
    cut = classes * sets
    return Split(list(data[:cut]), labels[:cut], list(data[cut:][:queries]), labels[cut:][:queries])


def rgbd_size() -> Split:
    split = generated(51, 5, 135, 1024, 51)
    return split._replace(train=split.train[:249], train_labels=split.train_labels[:249])


def shifted_eth80() -> Split:
    """2,000 sets: each training object at 50 shifts with noise; a shifted category is a class."""
    split, rng = eth80(), np.random.default_rng(0)
    images = np.reshape(split.train, (40, 41, 32, 32))
    shifted = [np.roll(images, (i // 7 - 3, i % 7 - 3), (2, 3)) for i in range(50)]
    sets = np.reshape(shifted, (2000, 41, 1024)).astype(np.float32)
    sets += 2 * rng.standard_normal(sets.shape, np.float32)
    labels = np.array([f"{label} {i}" for i in range(50) for label in split.train_labels])
    return split._replace(train=list(sets), train_labels=labels)


def fitting(split: Split, rounds: int = 5, predict: bool = False) -> Contest:
    def job(kind: type) -> None:
        model = kind(m=5).fit(split.train, split.train_labels)
        if predict:
            model.predict(split.test)

    return Contest(partial(job, softspan.GCMSM), partial(job, Tuned), rounds)


def trained(split: Split) -> tuple[softspan.GCMSM, Tuned]:
    """Both with the same projection, which Tuned could not learn for 400 classes in good time."""
    ours = softspan.GCMSM().fit(split.train, split.train_labels)
    tuned = Tuned(ours.m_)
    tuned.projection = np.ascontiguousarray(ours.projection_)
    tuned.enrol(split.train, split.train_labels)
    np.testing.assert_array_equal(ours.predict(split.test), tuned.predict(split.test))
    return ours, tuned


def querying(split: Split, batch: int) -> Contest:
    ours, tuned = trained(split)
    batches = [split.test[i : i + batch] for i in range(0, len(split.test), batch)]
    mine, theirs = cycle(batches), cycle(batches)
    contest = Contest(lambda: ours.predict(next(mine)), lambda: tuned.predict(next(theirs)))
    frames, size, sets = sum(map(len, batches[0])), ours.n_dimensions_, len(split.train)
    contest.flops = 2 * frames * ours.projection_.size
    if sets > 1000 and batch == 1:  # the screen's first pass reads a byte for each value of a basis
        contest.streamed = tuned.gallery.size + ours.projection_.nbytes
    elif sets > 1000:  # and multiplies it by eight rows a query, four bytes in a float's time
        contest.flops += 2 * 8 * batch * tuned.gallery.size / 4
    else:  # operators are made, then multiplied
        contest.flops += size * (size + 1) * (frames + batch * sets)
    return contest


def pushing() -> Contest:
    split = eth80()
    ours, tuned = trained(split)
    stream, frames, windows = ours.stream(41), cycle(np.vstack(split.test)), cycle(split.test)
    for _ in range(41):
        stream.push(next(frames))
    contest = Contest(lambda: stream.push(next(frames)), lambda: tuned.predict([next(windows)]))
    contest.streamed = ours.projection_.nbytes + tuned.gallery.nbytes
    return contest


large = partial(generated, 400, 5, 41, 1024, 40)
ROWS: dict[str, tuple[str, int | None, Callable[[], Contest]]] = {
    "fit": ("fit, ETH-80", None, lambda: fitting(eth80())),
    "one": ("one query, ETH-80", 1, lambda: querying(eth80(), 1)),
    "batch": ("40 queries, ETH-80", None, lambda: querying(eth80(), 40)),
    "push": ("one pushed frame, against the window", 1, pushing),
    "vowels": (
        "370 queries, Japanese Vowels",
        None,
        lambda: querying(public_data.vowels(public_data.data_folder()), 370),
    ),
    "large-one": ("one query, 2,000 generated sets", None, lambda: querying(large(), 1)),
    "large-batch": ("40 queries, 2,000 generated sets", None, lambda: querying(large(), 40)),
    "shifted-one": ("one query, 2,000 ETH-80 sets", None, lambda: querying(shifted_eth80(), 1)),
    "shifted-batch": ("40 queries, 2,000 ETH-80 sets", None, lambda: querying(shifted_eth80(), 40)),
    "rgbd": ("fit and predict, RGB-D size", None, lambda: fitting(rgbd_size(), 3, predict=True)),
    "classes": (
        "fit, 250 classes × 3 × 20 × 256",
        None,
        lambda: fitting(generated(250, 3, 20, 256, 1), 2),
    ),
}


def share_of_peak(contest: Contest, seconds: float) -> str:
    """Against float32 GEMM, or against a matrix-vector product that reads as much."""
    if contest.streamed:
        matrix = np.ones((int(contest.streamed) // 4096, 1024), np.float32)
        peak = race(lambda: matrix @ matrix[0], rounds=2)[0].median
        return f"{peak / seconds:.0%} of {matrix.nbytes / peak / 1e9:.0f} GB/s"
    if contest.flops:
        square = np.ones((2000, 2000), np.float32)
        peak = 2 * 2000**3 / race(lambda: square @ square, rounds=2)[0].median
        return f"{contest.flops / seconds / peak:.0%} of {peak / 1e9:.0f} GFLOP/s"
    return ""


def measure(row: str, threads: int) -> list[str]:
    title, fixed, prepare = ROWS[row]
    with threadpool_limits(fixed or threads):
        contest = prepare()
        contest.ours()
        memory = peak_megabytes()
        ours, tuned = race(contest.ours, contest.tuned, rounds=contest.rounds)
        share = share_of_peak(contest, ours.median)
    ratio = f"**{tuned.median / ours.median:.1f}x**"
    return [title, str(fixed or threads), str(ours), str(tuned), ratio, share, f"{memory:.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    print(machine(), end="\n\n")
    print_header(
        ["work", "threads", "softspan", "tuned NumPy", "ratio", "share of peak", "peak memory"]
    )
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for row in arguments.rows or ROWS:
            print_row(pool.apply(measure, (row, arguments.threads)))
    if not arguments.rows:
        scaling.report(arguments.threads)


if __name__ == "__main__":
    main()
