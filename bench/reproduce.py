"""The experiments of Kobayashi's "Generalized Mutual Subspace Based Methods", beside its figures.

    SOFTSPAN_DATA=... python bench/reproduce.py     Table 1 and Figs. 4 and 5, on ETH-80
    python bench/reproduce.py --rgbd FOLDER         Table 2 as well, on the RGB-D Object Dataset

Tables are printed as Markdown; figures and every fold's accuracy go to bench/results/.
"""

import argparse
import json
import os
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed, parallel_config
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import public_data
import softspan
from markdown_table import print_header, print_row
from public_data import Split
from softspan import datasets

MS = range(2, 11)
METRICS = ("euclidean", "cosine")
INNER_FOLDS = 5
RGBD_STEP = 5  # the paper takes every fifth frame
METHODS = {
    "MSM": softspan.MSM(),
    "OSM": softspan.OSM(),
    "DCC": softspan.DCC(),
    "CMSM": softspan.CMSM(),
    "gMSM": softspan.GMSM(),
    "gCMSM": softspan.GCMSM(),
}
VARIANTS = {
    "CMSM-mono": softspan.CMSM(mono=True),
    "gCMSM-mono": softspan.GCMSM(mono=True),
}
TABLE_1 = {  # experiments 1 and 2
    "MSM": (89.25, 86.75),
    "OSM": (72.63, 70.13),
    "DCC": (89.75, 85.25),
    "CMSM": (88.75, 87.50),
    "gMSM": (89.63, 88.50),
    "gCMSM": (93.38, 92.50),
}
TABLE_2 = {  # grey and depth
    "MSM": (73.33, 76.47),
    "OSM": (71.57, 68.04),
    "DCC": (73.14, 75.10),
    "CMSM": (74.90, 73.14),
    "gMSM": (74.12, 78.82),
    "gCMSM": (76.27, 78.04),
}

Candidates = dict[Any, Any]  # an estimator for each value of a parameter


class Result(NamedTuple):
    values: list[Any]
    outer: np.ndarray  # (folds, values, experiments): per cent on the test sets
    inner: np.ndarray  # (folds, values): per cent in cross-validation on the training sets

    def best(self, experiment: int) -> str:
        """The paper's figure: the value is chosen on the test sets."""
        curve = self.outer[:, :, experiment].mean(0)
        return f"{curve.max():.2f} ({self.values[curve.argmax()]})"

    def nested(self, experiment: int) -> float:
        """Each fold's value is chosen on its training sets; tied values count equally."""
        tied = np.isclose(self.inner, self.inner.max(1, keepdims=True))
        return float(np.average(self.outer[:, :, experiment], axis=1, weights=tied).mean())


def over_m(estimator: Any, ms: Sequence[int]) -> Candidates:
    return {m: clone(estimator).set_params(m=m) for m in ms}


def rival_candidates() -> dict[str, Candidates]:
    # Imported here, so that Table 2 runs without pyRiemann.
    import rivals

    return {
        "mean, 1-NN": {metric: rivals.nearest_mean(metric) for metric in METRICS},
        "vote by frame": {metric: rivals.FrameVote(metric) for metric in METRICS},
        "pyRiemann MDM": {d: rivals.nearest_covariance_mean(d) for d in (10, 20, 40)},
        "pyRiemann tangent space": {d: rivals.tangent_regression(d) for d in (10, 20, 40)},
    }


def evaluate(estimator: Any, fold: Sequence[Split], nested: bool) -> list[float]:
    """Accuracy in each experiment of a fold, which share their training sets, and then within."""
    sets, labels = fold[0].train, fold[0].train_labels
    model = clone(estimator).fit(sets, labels)
    outer = [model.score(split.test, split.test_labels) for split in fold]
    if not nested:
        return [*outer, 0.0]
    inner = cross_val_score(estimator, sets, labels, cv=INNER_FOLDS, error_score="raise")
    return [*outer, inner.mean()]


def sweep(candidates: Candidates, folds: Sequence[Sequence[Split]], nested: bool) -> Result:
    jobs = (delayed(evaluate)(one, fold, nested) for fold in folds for one in candidates.values())
    scores = 100 * np.reshape(Parallel()(jobs), (len(folds), len(candidates), -1))
    return Result(list(candidates), scores[..., :-1], scores[..., -1])


def table_1(folds: Sequence[Sequence[Split]], rows: dict[str, Candidates]) -> dict[str, Result]:
    print(f"\nTable 1: ETH-80, per cent over {len(folds)} folds; the best parameter in brackets\n")
    print_header(
        ["method", "41 views: best", "nested", "paper", "15 views: best", "nested", "paper"]
    )
    results = {}
    for name, candidates in rows.items():
        result = results[name] = sweep(candidates, folds, nested=True)
        cells = [name]
        for experiment, paper in enumerate(TABLE_1.get(name, ("", ""))):
            cells += [result.best(experiment), result.nested(experiment), paper]
        print_row(cells, decimals=2)
    return results


def figure_4(split: Split) -> Figure:
    model = softspan.GCMSM(m=5).fit(split.train, split.train_labels)
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    spectra = {
        f"(a) Within class: {model.classes_[0]}": (
            model.class_eigenvalues_[0],
            model.class_squared_norms_[0],
            ("ε", 0.1, "C1"),
        ),
        "(b) Between classes": (model.eigenvalues_, model.squared_norms_, ("τ", 0.9999, "C0")),
    }
    for axes, (title, spectrum) in zip(figure.subplots(1, 2), spectra.items(), strict=True):
        eigenvalues, squared_norms, (symbol, cut, colour) = spectrum
        axes.plot(eigenvalues[::-1], label="eigenvalue σ")
        axes.plot(squared_norms[::-1], label="squared norm")
        axes.axhline(cut, color=colour, linestyle=":", label=f"cut-off {symbol} = {cut}")
        axes.set(title=title, xlabel="vector, by descending eigenvalue", ylim=0)
        axes.legend()
    return figure


def figure_5(results: dict[str, Result], titles: Sequence[str]) -> Figure:
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for experiment, (axes, title) in enumerate(zip(panels, titles, strict=True)):
        for name, result in results.items():
            style = "o--" if name.endswith("mono") else "o-"
            axes.plot(result.values, result.outer[..., experiment].mean(0), style, label=name, ms=4)
        axes.set(title=title, xlabel="m")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("accuracy, %")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def cut_off_table(splits: Sequence[Split]) -> None:
    print(
        "\nThe ε cut-off in gCMSM, m = 5, one thread; the paper's fit falls from 2.13 to 0.19 s\n"
    )
    print_header(["ε", "class vectors", "median fit, ms", "accuracy"])
    runs: dict[float, list] = {0.0: [], 0.1: []}
    for split in splits:
        for epsilon, found in runs.items():
            model = softspan.GCMSM(m=5, epsilon=epsilon, n_jobs=1)
            start = perf_counter()
            model.fit(split.train, split.train_labels)
            seconds = perf_counter() - start
            kept = sum(np.count_nonzero(norms > epsilon) for norms in model.class_squared_norms_)
            found.append((kept, 1e3 * seconds, 100 * model.score(split.test, split.test_labels)))
    for epsilon, found in runs.items():
        kept, times, scores = np.transpose(found)
        cells = [f"{epsilon:g}", f"{kept.mean():,.0f}", f"{np.median(times):,.0f}", scores.mean()]
        print_row(cells, decimals=2)


def rgbd_folds(folder: Path) -> list[tuple[Split, Split]]:
    """For each trial that holds out an object of this copy: its grey and its depth split."""
    features = softspan.ImageFeatures("pixels", 32)
    kinds = [datasets.load_rgbd(folder, features, depth=d, step=RGBD_STEP) for d in (False, True)]
    folds = []
    for held_out in datasets.rgbd_trials(folder / "testinstance_ids.txt"):
        train = ~np.isin(kinds[0].names, held_out)
        if not train.all():
            grey, depth = (public_data.split_sets(kind.sets, kind.labels, train) for kind in kinds)
            folds.append((grey, depth))
    if not folds:
        raise ValueError(f"{folder}: holds none of the objects that its trials hold out")
    return folds


def table_2(folds: Sequence[tuple[Split, Split]], ms: Sequence[int]) -> dict[str, Result]:
    objects = len(folds[0][0].train) + len(folds[0][0].test)
    print(f"\nTable 2: RGB-D, {len(folds)} of 10 trials on {objects} of 300 objects, per cent\n")
    print_header(["method", "grey: best", "paper", "depth: best", "paper"])
    results = {}
    for name, estimator in METHODS.items():
        grey, depth = (
            sweep(over_m(estimator, ms), [[split] for split in splits], nested=False)
            for splits in zip(*folds, strict=True)
        )
        result = results[name] = grey._replace(outer=np.dstack([grey.outer, depth.outer]))
        paper = TABLE_2[name]
        print_row([name, result.best(0), paper[0], result.best(1), paper[1]], decimals=2)
    return results


def save(results: dict[str, Result], path: Path) -> None:
    plain = {name: result._asdict() for name, result in results.items()}
    path.write_text(json.dumps(plain, default=np.ndarray.tolist), encoding="utf-8")


def reproduce_eth80(folder: Path, count: int, ms: Sequence[int], output: Path) -> None:
    folds = list(zip(public_data.eth80(folder), public_data.eth80(folder, True), strict=True))
    rows = {name: over_m(estimator, ms) for name, estimator in (METHODS | VARIANTS).items()}
    rows["OSM, unregularised"] = over_m(softspan.OSM(regularization=0.0), [5])
    results = table_1(folds[:count], rows | rival_candidates())
    save(results, output / "table1.json")
    drawn = {name: results[name] for name in METHODS | VARIANTS}
    titles = ["(a) Experiment 1: 41 views", "(b) Experiment 2: 15 views"]
    figure_5(drawn, titles).savefig(output / "figure5.png", dpi=150)
    figure_4(folds[0][0]).savefig(output / "figure4.png", dpi=150)
    cut_off_table([fold[0] for fold in folds[:count]])


def reproduce_rgbd(folder: Path, ms: Sequence[int], output: Path) -> None:
    results = table_2(rgbd_folds(folder), ms)
    save(results, output / "table2.json")
    figure_5(results, ["(a) Grey", "(b) Depth"]).savefig(output / "figure7.png", dpi=150)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rgbd", type=Path, help="holds rgbd-dataset/ and testinstance_ids.txt")
    parser.add_argument("--folds", type=int, default=20, choices=range(1, 21), metavar="1..20")
    parser.add_argument("--m", type=int, nargs="+", default=list(MS), help="the values to try")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; by default, one a core")
    parser.add_argument("--output", type=Path, default=Path(__file__).parent / "results")
    options = parser.parse_args(arguments)
    options.output.mkdir(parents=True, exist_ok=True)
    with parallel_config(n_jobs=options.jobs):
        if os.environ.get("SOFTSPAN_DATA") or not options.rgbd:
            reproduce_eth80(public_data.data_folder(), options.folds, options.m, options.output)
        if options.rgbd:
            reproduce_rgbd(options.rgbd, options.m, options.output)


if __name__ == "__main__":
    main()
