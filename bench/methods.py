"""Every method's speed beside NumPy's, its accuracy on public data, and a kernel fit's memory.

    SOFTSPAN_DATA=... python bench/methods.py [speed] [accuracy] [memory] [--threads N]

With no part named, all three run. Tables are printed as Markdown.
"""

import argparse
import multiprocessing
import resource
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter, sleep
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import baselines
import public_data
import softspan
import yardstick
from markdown_table import print_header, print_row
from public_data import Split

SUBSPACE_METHODS = {
    "MSM": softspan.MSM,
    "gMSM": softspan.GMSM,
    "CMSM": softspan.CMSM,
    "gCMSM": softspan.GCMSM,
}
METHODS: dict[str, Callable[..., Any]] = {
    "Auto": softspan.Auto,
    **SUBSPACE_METHODS,
    "OSM": softspan.OSM,
    "OSM, projector": partial(softspan.OSM, whitening="projector"),
    "DCC": softspan.DCC,
    "GDA": softspan.GDA,
    "GDA, soft weights": partial(softspan.GDA, weighting="eigenvalue"),
    "PSS": softspan.PSS,
    "PSS, MAP": partial(softspan.PSS, rule="map"),
    "PKSS": softspan.PKSS,
    **{f"{name}, RBF": partial(make, kernel="rbf") for name, make in SUBSPACE_METHODS.items()},
    **{f"{name}, poly": partial(make, kernel="poly") for name, make in SUBSPACE_METHODS.items()},
}
# Each takes the m, or for PSS and PKSS the p, that softspan chose.
BASELINES: dict[str, Callable[[int], Any]] = {
    "MSM": baselines.MSM,
    "gMSM": baselines.GMSM,
    "CMSM": baselines.CMSM,
    "gCMSM": yardstick.Tuned,
    "OSM": baselines.OSM,
    "DCC": baselines.DCC,
    "GDA": baselines.GDA,
    "PSS": baselines.PSS,
    "PSS, MAP": partial(baselines.PSS, rule="map"),
    "PKSS": baselines.PKSS,
    "MSM, RBF": baselines.KernelMSM,
    "gMSM, RBF": baselines.KernelGMSM,
    "CMSM, RBF": baselines.KernelCMSM,
    "gCMSM, RBF": baselines.KernelGCMSM,
}
SECONDS_A_RACE = 0.6
POOL_SPIN_SECONDS = 0.12  # a BLAS pool keeps its cores this long after a call
PKSS_QUERIES = 4  # one query takes as long as a batch of the others


def enlarged(split: Split, copies: int) -> tuple[list[np.ndarray], np.ndarray]:
    """More classes of the same kind: copies of the training sets, turned, mirrored or moved."""
    images = np.reshape(split.train, (len(split.train), -1, 32, 32))
    sets = []
    for copy in range(copies):
        turned = np.rot90(images[..., ::-1] if copy & 4 else images, copy, axes=(2, 3))
        sets += list(np.roll(turned, 2 * (copy // 8), axis=3).reshape(len(images), -1, 1024))
    classes = np.unique(split.train_labels, return_inverse=True)[1]
    return sets, np.concatenate([classes + copy * (classes.max() + 1) for copy in range(copies)])


def race(calls: list[Callable[[], object]], threads: int) -> list[float]:
    """The best seconds of each call, alternating; calls that outlast the race run once."""
    best = [np.inf] * len(calls)
    spent = 0.0
    for _ in range(7):
        for index, call in enumerate(calls):
            if threads > 1:
                sleep(POOL_SPIN_SECONDS)
            start = perf_counter()
            call()
            seconds = perf_counter() - start
            best[index] = min(best[index], seconds)
            spent += seconds
        if spent > SECONDS_A_RACE:
            break
    return best


def time_method(name: str, data: tuple, queries: list, threads: int, m: int | None) -> list[str]:
    ours, theirs = METHODS[name](), None
    if m and "m" in ours.get_params():
        ours.set_params(m=m)

    def fit_theirs() -> None:
        nonlocal theirs
        theirs = BASELINES[name](ours.m_ or ours.n_dimensions_).fit(*data)

    fit = race([partial(ours.fit, *data), fit_theirs], threads)
    predict = race([partial(model.predict, queries) for model in (ours, theirs)], threads)
    cells = []
    for (mine, other), unit in ((fit, 1e3), (predict, 1e3 / len(queries))):
        cells += [milliseconds(mine * unit), milliseconds(other * unit), f"{other / mine:.1f}×"]
    return cells


def milliseconds(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def speed(folder: Path, names: list[str], copies: list[int], threads: int, m: int | None) -> None:
    split = public_data.eth80(folder)[0]
    for count in copies:
        data = enlarged(split, count)
        print(f"\n{len(data[0])} training sets in {8 * count} classes, {threads} thread(s), ms:\n")
        print_header(["method", "fit", "NumPy", "speed-up", "predict a set", "NumPy", "speed-up"])
        for name in filter(BASELINES.__contains__, names):
            queries = split.test[:PKSS_QUERIES] if name == "PKSS" else split.test
            print_row([name, *time_method(name, data, queries, threads, m)])


def percent(make: Callable[[], Any], splits: list[Split]) -> float:
    scores = [make().fit(s.train, s.train_labels).score(s.test, s.test_labels) for s in splits]
    return 100 * float(np.mean(scores))


def accuracy(folder: Path, names: list[str], folds: int) -> None:
    data = {
        "ETH-80": public_data.eth80(folder)[:folds],
        "vowels": [public_data.vowels(folder)],
        "digits": [public_data.digit_sets(3)],
        "ORL": [public_data.orl(folder, 2)],
        "COIL-20": [public_data.coil20(folder)],
    }
    print(f"\nAccuracy on sets in per cent, default parameters, {folds} folds of ETH-80:\n")
    print_header(["method", *data])
    for name in names:
        print_row([name, *(percent(METHODS[name], splits) for splits in data.values())])
    print("\nAccuracy on single frames:\n")
    data["curves"] = [public_data.curves(seed) for seed in range(5)]
    print_header(["method", *data])
    frames = [list(map(public_data.single_frames, splits)) for splits in data.values()]
    for name in names:
        if name.startswith("P"):
            print_row([name, *(percent(METHODS[name], splits) for splits in frames)])


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def fit_large(folder: Path, name: str, threads: int) -> list[Any]:
    sets, labels = enlarged(public_data.eth80(folder)[0], 25)
    start = perf_counter()
    METHODS[name](n_jobs=threads).fit(sets, labels)
    return [name, f"{sum(map(len, sets)):,}", perf_counter() - start, f"{peak_megabytes():,.0f}"]


def memory(folder: Path, names: list[str], threads: int) -> None:
    print("\nA kernel fit on frames of 1,024 pixels in 200 classes, each in a fresh process:\n")
    print_header(["method", "frames", "seconds", "peak MB"])
    for name in filter(("gMSM, RBF", "gCMSM, RBF").__contains__, names):
        # A child starts with its parent's peak, unless it comes from a small fork server.
        with multiprocessing.get_context("forkserver").Pool(1) as pool:
            print_row(pool.apply(fit_large, (folder, name, threads)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="speed|accuracy|memory")
    parser.add_argument("--threads", type=int, default=1, help="for softspan and NumPy alike")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[1, 10], help="times ETH-80")
    parser.add_argument("--m", type=int, help="for speed: in place of softspan's own choice")
    parser.add_argument("--folds", type=int, default=2, choices=range(1, 21), metavar="1..20")
    options = parser.parse_args()
    folder, names = public_data.data_folder(), options.methods
    parts = {
        "memory": partial(memory, folder, names, options.threads),
        "speed": partial(speed, folder, names, options.sizes, options.threads, options.m),
        "accuracy": partial(accuracy, folder, names, options.folds),
    }
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    with threadpool_limits(options.threads):
        for part in options.parts or parts:
            parts[part]()


if __name__ == "__main__":
    main()
