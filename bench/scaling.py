"""Time and memory as the classes, the gallery, a class and a set grow, on generated data.

    python bench/scaling.py [CURVE...] [--threads N] [--calibration]

Prints a table and draws bench/results/scaling.png.
"""

import argparse
import multiprocessing
from collections.abc import Callable
from time import perf_counter

from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

import softspan
from generated import make_sets
from markdown_table import print_header, print_row
from timing import RESULTS, duration, peak_megabytes, race

# What grows, its values, and the (classes, sets a class, frames, features) for one of them.
CURVES: dict[str, tuple[list[int], Callable[[int], tuple[int, int, int, int]]]] = {
    "classes": ([10, 20, 40, 80, 160, 320, 640, 1000], lambda n: (n, 3, 13, 1664)),
    "gallery": ([3125, 12_500, 50_000], lambda n: (n // 5, 5, 10, 128)),
    "class-size": ([50, 500, 5000], lambda n: (2, n, 20, 64)),
    "wide-class-size": ([10, 30, 100, 300, 1000], lambda n: (2, n, 20, 1024)),
    "frames": ([6250, 25_000, 100_000], lambda n: (2, 1, n, 512)),
}


def measure(shape: tuple[int, int, int, int], threads: int) -> tuple[float, float, float, float]:
    """Seconds to fit and for one query; megabytes of data, and at the peak with data and Python."""
    sets, labels = make_sets(*shape)
    with threadpool_limits(threads):
        model = softspan.GCMSM()
        start = perf_counter()
        model.fit(sets, labels)
        fit = perf_counter() - start
        query = race(lambda: model.predict(sets[-1:]), rounds=2)[0].median
    return fit, query, sets.nbytes / 1e6, peak_megabytes()


def measure_calibration(classes: int, threads: int) -> tuple[float, float, float]:
    """Seconds to calibrate on one set a class; megabytes at the peak before and after."""
    sets, labels = make_sets(classes, 2, 4, 32)
    with threadpool_limits(threads):
        model = softspan.GCMSM().fit(sets[:classes], labels[:classes])
        before, start = peak_megabytes(), perf_counter()
        model.calibrate(sets[classes:], labels[classes:])
    return perf_counter() - start, before, peak_megabytes()


def report_calibration(threads: int) -> None:
    print()
    print_header(["classes", "calibrate", "peak memory before", "after"])
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for classes in (1000, 4000, 16_000):
            seconds, *peaks = pool.apply(measure_calibration, (classes, threads))
            print_row([f"{classes:,}", duration(seconds), *(f"{peak:.0f} MB" for peak in peaks)])


def report(threads: int, curves: list[str] | None = None) -> None:
    curves = curves or list(CURVES)
    figure = Figure(figsize=(3.2 * len(curves), 3), layout="constrained")
    print()
    print_header(["classes × sets × frames × features", "fit", "one query", "data", "peak memory"])
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for curve, axes in zip(
            curves, figure.subplots(1, len(curves), squeeze=False)[0], strict=True
        ):
            sizes, shape_of = CURVES[curve]
            points = []
            for shape in map(shape_of, sizes):
                fit, query, data, peak = pool.apply(measure, (shape, threads))
                points.append((fit, query))
                title = " × ".join(f"{side:,}" for side in shape)
                print_row(
                    [title, duration(fit), duration(query), f"{data:.0f} MB", f"{peak:.0f} MB"]
                )
            axes.loglog(sizes, points, "o-", label=["fit", "one query"])
            axes.loglog(sizes, [points[0][0] * n / sizes[0] for n in sizes], "k:", label="linear")
            axes.set(xlabel=curve, ylabel="seconds")
            axes.set_xticks(sizes, [f"{n:,}" for n in sizes], rotation=45)
            axes.set_xticks([], minor=True)
    figure.axes[0].legend()
    RESULTS.mkdir(exist_ok=True)
    figure.savefig(RESULTS / "scaling.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("curves", nargs="*", metavar="CURVE", help=", ".join(CURVES))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--calibration", action="store_true", help="time that instead")
    arguments = parser.parse_args()
    if arguments.calibration:
        report_calibration(arguments.threads)
    else:
        report(arguments.threads, arguments.curves)
